// The system's iconv, from an encoding to UTF-8.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

namespace logsum {

class Transcoder {
 public:
  /// Nothing if the encoding is unknown.
  static std::optional<Transcoder> from(const std::string& encoding);

  /// Appends to `text`, and leaves in `bytes` all from the first sequence that is unfinished, or else invalid: false.
  bool convert(std::span<char>& bytes, std::string& text);
  /// Some encodings hold a letter back, in case an accent follows.
  void flush(std::string& text) { run(nullptr, nullptr, text); }

 private:
  int run(char** next, std::size_t* left, std::string& text);

  std::shared_ptr<void> state_;
};

}  // namespace logsum
