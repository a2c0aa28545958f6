// The bytes of a file, a pipe or standard input.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace logsum {

/// How messages name an input: by its path, or as "standard input" for "-".
std::string input_name(const std::filesystem::path& path);

class InputFile {
 public:
  /// Throws `InputError` if the `what`, such as "data file", cannot be opened. `advice` then ends the message.
  InputFile(const std::filesystem::path& path, std::string_view what, std::string_view advice = "");

  [[nodiscard]] const std::string& name() const { return name_; }
  /// 0 if it is unknown, as for a pipe.
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Reads on, and returns the count, which is short only at the end.
  std::size_t read(std::span<char> buffer);
  /// Fills the buffer from a file of known size. Any thread may call it.
  void read_at(std::size_t offset, std::span<char> buffer) const;

 private:
  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::size_t size_ = 0;
};

}  // namespace logsum
