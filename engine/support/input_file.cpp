#include "engine/support/input_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "engine/support/text.hpp"

namespace logsum {

std::string input_name(const std::filesystem::path& path) { return path == "-" ? "standard input" : path.string(); }

InputFile::InputFile(const std::filesystem::path& path, std::string_view what, std::string_view advice)
    : name_(input_name(path)),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) refuse("Cannot open the {} {}: {}.{}", what, name_, std::generic_category().message(errno), advice);
  struct stat status {};
  fstat(fileno(file_.get()), &status);
  if (S_ISDIR(status.st_mode)) refuse("{} is a folder, not a {}.", name_, what);
  if (S_ISREG(status.st_mode) && path != "-") size_ = static_cast<std::size_t>(status.st_size);
}

std::size_t InputFile::read(std::span<char> buffer) {
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw std::system_error(errno, std::generic_category(), "Cannot read " + name_);
  return count;
}

void InputFile::read_at(std::size_t offset, std::span<char> buffer) const {
  if (pread(fileno(file_.get()), buffer.data(), buffer.size(), static_cast<off_t>(offset)) != std::ssize(buffer))
    throw std::system_error(std::make_error_code(std::errc::io_error), "Cannot read " + name_);
}

}  // namespace logsum
