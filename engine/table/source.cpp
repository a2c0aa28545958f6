#include "engine/table/source.hpp"

#include <algorithm>

#include "engine/table/encoding.hpp"
#include "engine/table/gzip.hpp"

namespace logsum {

Source::Source(const std::filesystem::path& file, const std::string& encoding)
    : file_(file, "data file", " Check data.file, which is relative to the model file, or --data.") {
  peeked_.resize(2);
  peeked_.resize(file_.read(peeked_));
  const bool gzipped = peeked_ == "\x1f\x8b";
  if (file_.size() > 0 && !gzipped && encoding.empty()) return;
  stream_ = [this](std::span<char> buffer) { return read_raw(buffer); };
  if (gzipped) stream_ = inflated(stream_, name());
  if (!encoding.empty()) stream_ = decoded(stream_, encoding, name());
}

std::size_t Source::read_raw(std::span<char> buffer) {
  std::size_t count = peeked_.copy(buffer.data(), buffer.size());
  peeked_.erase(0, count);
  count += file_.read(buffer.subspan(count));
  position_ += count;
  return count;
}

Source::Claim Source::claim(std::span<char> buffer) {
  if (stream_) return {stream_(buffer), std::nullopt};
  const Claim next{std::min(buffer.size(), file_.size() - position_), position_};
  position_ += next.size;
  return next;
}

void Source::fetch(const Claim& claim, char* buffer) const {
  if (claim.offset) file_.read_at(*claim.offset, {buffer, claim.size});
}

double Source::progress() const {
  return file_.size() == 0 ? 0 : static_cast<double>(position_) / static_cast<double>(file_.size());
}

}  // namespace logsum
