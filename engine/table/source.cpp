#include "engine/table/source.hpp"

#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <vector>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr std::size_t input_bytes = std::size_t{1} << 15;

/// Inflates the members of a gzip stream one after another.
class Inflater {
 public:
  Inflater(Source::Stream input, std::string name) : input_(std::move(input)), name_(std::move(name)) {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP;
  }

  std::size_t operator()(std::span<char> buffer) {
    inflate_state& state = *state_;
    state.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    state.avail_out = static_cast<std::uint32_t>(buffer.size());
    while (state.avail_out > 0) {
      if (state.avail_in == 0) {
        state.avail_in = static_cast<std::uint32_t>(input_(*compressed_));
        state.next_in = reinterpret_cast<std::uint8_t*>(compressed_->data());
      }
      const bool drained = state.avail_in == 0;
      if (state.block_state == ISAL_BLOCK_FINISH) {
        if (drained) break;
        isal_inflate_reset(&state);
        state.crc_flag = ISAL_GZIP;
      }
      const std::uint32_t room = state.avail_out;
      if (isal_inflate(&state) != ISAL_DECOMP_OK) refuse("{} is a damaged gzip file. Get a fresh copy.", name_);
      if (drained && state.avail_out == room && state.block_state != ISAL_BLOCK_FINISH) {
        refuse("{} is cut off: its gzip stream ends early. Get a complete copy.", name_);
      }
    }
    return buffer.size() - state.avail_out;
  }

 private:
  Source::Stream input_;
  std::string name_;
  std::shared_ptr<inflate_state> state_ = std::make_shared<inflate_state>();
  std::shared_ptr<std::vector<char>> compressed_ = std::make_shared<std::vector<char>>(input_bytes);
};

/// Converts a stream to UTF-8 with iconv.
class Decoder {
 public:
  Decoder(Source::Stream input, const std::string& encoding) : input_(std::move(input)) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      refuse("data.encoding: {} is not a known encoding. Examples are 'windows-1252' and 'utf-16'.", quote(encoding));
    }
    converter_.reset(converter, iconv_close);
  }

  std::size_t operator()(std::span<char> buffer) {
    while (decoded_.size() < buffer.size() && decode_more()) {
    }
    const std::size_t count = decoded_.copy(buffer.data(), buffer.size());
    decoded_.erase(0, count);
    return count;
  }

 private:
  bool decode_more() {
    std::array<char, input_bytes> more;
    const std::size_t count = input_(more);
    pending_.append(more.data(), count);
    std::string text(4 * pending_.size(), '\0');
    char* in = pending_.data();
    char* out = text.data();
    std::size_t in_left = pending_.size();
    std::size_t out_left = text.size();
    while (iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) && errno == EILSEQ) {
      *out++ = *in++;  // Passed on as it is: an error if a cell that the model uses holds it.
      --in_left;
      --out_left;
    }
    pending_.erase(0, pending_.size() - in_left);
    decoded_.append(text.data(), out);
    return count > 0;
  }

  Source::Stream input_;
  std::shared_ptr<void> converter_;
  std::string pending_;
  std::string decoded_;
};

std::FILE* open(const std::filesystem::path& file) {
  std::FILE* opened = file == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(file.c_str(), "rb");
  if (opened == nullptr) {
    refuse("Cannot open the data file {}: {}. Check data.file, which is relative to the model file, or --data.",
           file.string(), std::generic_category().message(errno));
  }
  return opened;
}

}  // namespace

Source::Source(const std::filesystem::path& file, const std::string& encoding)
    : name_(file == "-" ? "standard input" : file.string()), file_(open(file), std::fclose) {
  struct stat status {};
  fstat(fileno(file_.get()), &status);
  if (S_ISDIR(status.st_mode)) refuse("{} is a folder, not a data file.", name_);
  if (S_ISREG(status.st_mode) && file != "-") size_ = static_cast<std::size_t>(status.st_size);
  peeked_.resize(2);
  peeked_.resize(std::fread(peeked_.data(), 1, peeked_.size(), file_.get()));
  const bool gzipped = peeked_ == "\x1f\x8b";
  if (size_ > 0 && !gzipped && encoding.empty()) return;
  stream_ = [this](std::span<char> buffer) { return read_raw(buffer); };
  if (gzipped) stream_ = Inflater(stream_, name_);
  if (!encoding.empty()) stream_ = Decoder(stream_, encoding);
}

std::size_t Source::read_raw(std::span<char> buffer) {
  std::size_t count = peeked_.copy(buffer.data(), buffer.size());
  peeked_.erase(0, count);
  count += std::fread(buffer.data() + count, 1, buffer.size() - count, file_.get());
  if (std::ferror(file_.get()) != 0) throw std::system_error(errno, std::generic_category(), "Cannot read " + name_);
  position_ += count;
  return count;
}

Source::Claim Source::claim(std::span<char> buffer) {
  if (stream_) return {stream_(buffer), std::nullopt};
  const Claim next{std::min(buffer.size(), size_ - position_), position_};
  position_ += next.size;
  return next;
}

void Source::fetch(const Claim& claim, char* buffer) const {
  if (!claim.offset) return;
  if (pread(fileno(file_.get()), buffer, claim.size, static_cast<off_t>(*claim.offset)) !=
      static_cast<ssize_t>(claim.size)) {
    throw std::system_error(std::make_error_code(std::errc::io_error), "Cannot read " + name_);
  }
}

double Source::progress() const { return size_ == 0 ? 0 : static_cast<double>(position_) / static_cast<double>(size_); }

}  // namespace logsum
