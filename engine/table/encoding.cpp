#include "engine/table/encoding.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 15;

/// iconv, from an encoding to UTF-8.
class Converter {
 public:
  explicit Converter(const std::string& encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      refuse("data.encoding: {} is not a known encoding. Examples are 'windows-1252' and 'utf-16'.", quote(encoding));
    }
    converter_.reset(converter, iconv_close);
  }

  /// Appends to `text`, and leaves in `bytes` all from the first sequence that is unfinished, or else invalid: false.
  bool convert(std::span<char>& bytes, std::string& text) {
    char* next = bytes.data();
    std::size_t left = bytes.size();
    int error = E2BIG;
    while (error == E2BIG) error = run(&next, &left, text);
    bytes = {next, left};
    return error != EILSEQ;
  }

  /// Some encodings hold a letter back, in case an accent follows.
  void flush(std::string& text) { run(nullptr, nullptr, text); }

 private:
  int run(char** next, std::size_t* left, std::string& text) {
    std::array<char, 4 * piece_bytes> converted;
    char* end = converted.data();
    std::size_t room = converted.size();
    const int error = iconv(converter_.get(), next, left, &end, &room) == static_cast<std::size_t>(-1) ? errno : 0;
    text.append(converted.data(), end);
    return error;
  }

  std::shared_ptr<void> converter_;
};

/// Whether a line end is the same single byte as in ASCII. In UTF-16, for one, it is not.
bool extends_ascii(const std::string& encoding) {
  std::array line_end{'\n'};
  std::span<char> bytes(line_end);
  std::string text;
  Converter(encoding).convert(bytes, text);
  return text == "\n";
}

/// Searching is several times as fast as testing each byte.
std::size_t line_ends(std::string_view text) {
  std::size_t count = 0;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
  return count;
}

class Decoder {
 public:
  Decoder(Source::Stream input, const std::string& encoding, std::string name)
      : input_(std::move(input)),
        name_(std::move(name)),
        encoding_(encoding),
        converter_(encoding),
        extends_ascii_(extends_ascii(encoding)) {}

  std::size_t read(std::span<char> buffer) {
    while (text_.size() < buffer.size() && !is_finished_) decode_more();
    const std::size_t count = text_.copy(buffer.data(), buffer.size());
    lines_read_ += line_ends({buffer.data(), count});
    text_.erase(0, count);
    return count;
  }

 private:
  void decode_more() {
    std::array<char, piece_bytes> more;
    const std::size_t count = input_(more);
    pending_.append(more.data(), count);
    std::span<char> bytes(pending_);
    while (!converter_.convert(bytes, text_)) pass_on_invalid(bytes);
    pending_.erase(0, pending_.size() - bytes.size());
    if (count == 0) finish();
  }

  /// A stray byte beyond ASCII is an error only if a cell that the model uses holds it. After any other fault, there is
  /// no telling where cells and rows end.
  void pass_on_invalid(std::span<char>& bytes) {
    if (!extends_ascii_ || bytes.empty() || static_cast<unsigned char>(bytes.front()) < 0x80) {
      refuse("{}, line {}: this is not valid {} text. Mend the character there, or check data.encoding.", name_, line(),
             quote(encoding_));
    }
    text_ += bytes.front();
    bytes = bytes.subspan(1);
  }

  void finish() {
    if (!pending_.empty()) {
      refuse(
          "{} is cut off or damaged: as {} text, it ends within a character, on line {}. Get a complete copy, or "
          "check data.encoding.",
          name_, quote(encoding_), line());
    }
    converter_.flush(text_);
    is_finished_ = true;
  }

  [[nodiscard]] std::size_t line() const { return 1 + lines_read_ + line_ends(text_); }

  Source::Stream input_;
  std::string name_;
  std::string encoding_;
  Converter converter_;
  bool extends_ascii_;
  std::string pending_;  ///< The start of a character.
  std::string text_;
  std::size_t lines_read_ = 0;
  bool is_finished_ = false;
};

}  // namespace

Source::Stream decoded(Source::Stream input, const std::string& encoding, std::string name) {
  return std::bind_front(&Decoder::read, std::make_shared<Decoder>(std::move(input), encoding, std::move(name)));
}

}  // namespace logsum
