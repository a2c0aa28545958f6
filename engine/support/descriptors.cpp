#include "engine/support/descriptors.hpp"

#include <unistd.h>

#include <charconv>
#include <string>

namespace logsum {
namespace {

namespace fs = std::filesystem;

/// On Linux, /dev/fd is a link to this process's folder in /proc. Elsewhere it is a folder itself.
bool lists_descriptors(const fs::path& folder) {
  return folder == "/dev/fd" || (folder.native().starts_with("/proc/") && folder.filename() == "fd");
}

}  // namespace

fs::path follow_links(fs::path path) {
  constexpr int most_links = 40;  // As in Linux, which then reports the circle.
  std::error_code error;
  for (int links = 0; links < most_links; ++links) {
    const fs::path folder = weakly_canonical(absolute(path, error).parent_path(), error);
    if (error || folder.empty()) break;
    path = folder / path.filename();
    if (lists_descriptors(folder) || !is_symlink(path, error)) break;
    path = folder / read_symlink(path, error);
  }
  return path;
}

bool names_stream(const fs::path& path) { return lists_descriptors(follow_links(path).parent_path()); }

std::optional<int> descriptor_named(const fs::path& path) {
  const fs::path target = follow_links(path);
  const fs::path own_folder = follow_links("/dev/fd/0").parent_path().parent_path() / "";
  if (!lists_descriptors(target.parent_path()) || !target.native().starts_with(own_folder.native())) return {};
  const std::string name = target.filename();
  int descriptor = 0;
  const auto [end, error] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return error == std::errc() && *end == '\0' ? std::optional(descriptor) : std::nullopt;
}

bool is_standard_input(const fs::path& path) { return path == "-" || descriptor_named(path) == STDIN_FILENO; }

bool is_standard_output(const fs::path& path) { return path == "-" || descriptor_named(path) == STDOUT_FILENO; }

bool errors_go_to_terminal() { return isatty(STDERR_FILENO) != 0; }

}  // namespace logsum
