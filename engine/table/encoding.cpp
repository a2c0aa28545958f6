#include "engine/table/encoding.hpp"

#include <array>
#include <functional>
#include <memory>

#include "engine/support/text.hpp"
#include "engine/support/transcoder.hpp"

namespace logsum {
namespace {

constexpr std::size_t piece_bytes = std::size_t{1} << 15;

Transcoder transcoder_from(const std::string& encoding) {
  const std::optional<Transcoder> transcoder = Transcoder::from(encoding);
  if (!transcoder)
    refuse("data.encoding: {} is not a known encoding. Examples are 'windows-1252' and 'utf-16'.", quote(encoding));
  return *transcoder;
}

/// Whether a line end is the same single byte as in ASCII. In UTF-16, for one, it is not.
bool extends_ascii(const std::string& encoding) {
  std::array line_end{'\n'};
  std::span<char> bytes(line_end);
  std::string text;
  transcoder_from(encoding).convert(bytes, text);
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
        transcoder_(transcoder_from(encoding)),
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
    while (!transcoder_.convert(bytes, text_)) pass_on_invalid(bytes);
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
    transcoder_.flush(text_);
    is_finished_ = true;
  }

  [[nodiscard]] std::size_t line() const { return 1 + lines_read_ + line_ends(text_); }

  Source::Stream input_;
  std::string name_;
  std::string encoding_;
  Transcoder transcoder_;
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
