#include "engine/support/output_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>
#include <vector>

#include "engine/support/descriptors.hpp"
#include "engine/support/part_file.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

namespace fs = std::filesystem;

/// The errors of a folder that takes no new file, and of a file that is a mount point or belongs to another user.
bool forbids_replacing(int error) {
  return error == EACCES || error == EPERM || error == EROFS || error == EBUSY || error == EXDEV;
}

/// Takes the descriptor over. Null, with `errno` set, if it is none or cannot be written.
std::FILE* stream_of(int descriptor, const char* mode = "wb") {
  if (descriptor < 0) return nullptr;
  std::FILE* stream = fdopen(descriptor, mode);
  if (stream == nullptr) close(descriptor);
  return stream;
}

/// In memory where the system can, since a container may have no folder that takes a file.
std::FILE* nameless_file() {
#ifdef MFD_CLOEXEC
  return stream_of(memfd_create("logsum", MFD_CLOEXEC), "w+b");
#else
  return std::tmpfile();
#endif
}

/// EINVAL is from a file system that has nothing to synchronise.
bool reaches_disk(std::FILE* file) { return std::fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL); }

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)), target_(follow_links(path_)) {
  file_.reset(open());
  if (file_) return;
  require(errno != ENOSPC && errno != EDQUOT && errno != EIO);
  refuse("Cannot write {}: {}.", quote(path_.string()), std::generic_category().message(errno));
}

OutputFile::~OutputFile() = default;

std::FILE* OutputFile::open() {
  if (path_ == "-") return stream_of(dup(STDOUT_FILENO));
  if (const auto descriptor = descriptor_named(target_)) return stream_of(dup(*descriptor));
  if (names_stream(target_)) return std::fopen(target_.c_str(), "ab");
  std::error_code ignored;
  const fs::file_status status = fs::status(target_, ignored);
  const bool is_new = status.type() == fs::file_type::not_found && target_.has_filename();
  return is_new || is_regular_file(status) ? open_draft(status) : std::fopen(target_.c_str(), "wb");
}

std::FILE* OutputFile::open_draft(const fs::file_status& status) {
  if (exists(status) && access(target_.c_str(), W_OK) != 0) return nullptr;
  route_ = Route::through_part_file;
  part_ = std::make_unique<PartFile>(target_.parent_path());
  std::FILE* draft = std::fopen(part_->path(), "w+bx");
  if (!exists(status)) return draft;
  if (draft != nullptr) {
    fchmod(fileno(draft), static_cast<mode_t>(status.permissions()));
  } else if (forbids_replacing(errno)) {
    route_ = Route::through_memory;
    draft = nameless_file();
  }
  return draft;
}

void OutputFile::require(bool succeeded) const {
  if (succeeded) return;
  const int error = errno;
  const char* limit = error == EFBIG ? " within the limit on a file's size (ulimit -f)" : "";
  throw std::system_error(error, std::generic_category(), fmt::format("Cannot write {}{}", path_.string(), limit));
}

void OutputFile::write(std::string_view text) {
  require(std::fwrite(text.data(), 1, text.size(), file_.get()) == text.size());
}

void OutputFile::commit() {
  if (route_ != Route::direct) {
    require(reaches_disk(file_.get()));  // Or a crash could leave the new name on a file without its text.
    if (route_ == Route::through_memory || !replace_target()) overwrite_target();
  }
  require(std::fclose(file_.release()) == 0);
}

bool OutputFile::replace_target() {
  if (std::rename(part_->path(), target_.c_str()) == 0) return true;
  require(forbids_replacing(errno));
  return false;
}

void OutputFile::overwrite_target() {
  const Stream target(stream_of(::open(target_.c_str(), O_WRONLY | O_TRUNC)), std::fclose);
  require(target && std::fseek(file_.get(), 0, SEEK_SET) == 0);
  std::vector<char> buffer(std::size_t{1} << 16);
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get()))
    require(std::fwrite(buffer.data(), 1, count, target.get()) == count);
  require(std::ferror(file_.get()) == 0 && reaches_disk(target.get()));
}

void write_file(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace logsum
