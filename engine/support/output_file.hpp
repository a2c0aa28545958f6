// Writing files: whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace logsum {

class PartFile;

/// Text goes to a temporary file beside the target, which takes its place on `commit`. A file that can be written but
/// not replaced, such as a bind mount, is overwritten on `commit` instead. A device or a pipe is written directly, and
/// so is an open stream, from where it stands: "-" for standard output, /dev/stderr or /dev/fd/3. Throws `InputError`
/// if the path is at fault, and `std::system_error` if the machine is.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  using Stream = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;
  enum class Route { direct, through_part_file, through_memory };

  std::FILE* open();
  std::FILE* open_draft(const std::filesystem::file_status& status);
  bool replace_target();
  void overwrite_target();
  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< At the end of any links, which stay links.
  Route route_ = Route::direct;
  std::unique_ptr<PartFile> part_;
  Stream file_{nullptr, std::fclose};
};

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace logsum
