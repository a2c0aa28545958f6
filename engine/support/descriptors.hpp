// Paths that stand for a stream which a process already has open.
#pragma once

#include <filesystem>
#include <optional>

namespace logsum {

/// Where the path's symbolic links lead, whether or not a file is there. It stops at the name of an open stream.
std::filesystem::path follow_links(std::filesystem::path path);

/// Whether the path leads to an open stream of any process, as /dev/stderr, /dev/fd/3 and /proc/1/fd/1 do.
bool names_stream(const std::filesystem::path& path);

/// The descriptor of this process that the path leads to, if any.
std::optional<int> descriptor_named(const std::filesystem::path& path);

/// "-" is either, by its use.
bool is_standard_input(const std::filesystem::path& path);
bool is_standard_output(const std::filesystem::path& path);

bool errors_go_to_terminal();

}  // namespace logsum
