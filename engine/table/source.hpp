// The bytes of a data file as UTF-8 text, whether it is plain, gzipped, piped or in another encoding.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "engine/support/input_file.hpp"

namespace logsum {

class Source {
 public:
  /// "-" is standard input. An empty `encoding` is UTF-8.
  Source(const std::filesystem::path& file, const std::string& encoding);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  /// A stretch of text. From a plain file it is only set aside, so that `fetch` can copy it on any thread.
  struct Claim {
    std::size_t size = 0;
    std::optional<std::size_t> offset;
  };

  /// The next stretch, for `buffer`. It is shorter than the buffer only at the end.
  Claim claim(std::span<char> buffer);
  void fetch(const Claim& claim, char* buffer) const;

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  /// The share of the file claimed so far, or 0 if its size is unknown.
  [[nodiscard]] double progress() const;

  /// Fills a buffer and returns the count, which is short only at the end.
  using Stream = std::function<std::size_t(std::span<char>)>;

 private:
  std::size_t read_raw(std::span<char> buffer);

  InputFile file_;
  std::size_t position_ = 0;
  std::string peeked_;
  Stream stream_;  ///< Empty for a plain file.
};

}  // namespace logsum
