#include "engine/support/part_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <random>
#include <tuple>

namespace logsum {
namespace {

/// The paths in use, for `remove_all`, which can take no lock. The command has only one at a time.
std::array<std::atomic<const char*>, 16> entries{};

/// A process id would not do: containers repeat them, so a killed run's leftover could be in the way.
std::string fresh_name() {
  std::random_device random;
  return fmt::format(".logsum-{:08x}{:08x}.part", random(), random());
}

}  // namespace

PartFile::PartFile(const std::filesystem::path& folder)
    : path_(std::make_unique<std::filesystem::path>(folder / fresh_name())) {
  for (std::atomic<const char*>& entry : entries) {
    if (const char* vacant = nullptr; !entry.compare_exchange_strong(vacant, path())) continue;
    entry_ = &entry;
    break;
  }
}

PartFile::~PartFile() {
  unlink(path());
  const bool is_taken = entry_ != nullptr && entry_->exchange(nullptr) == nullptr;
  if (is_taken) std::ignore = path_.release();  // `remove_all` may be reading it on another thread.
}

void PartFile::remove_all() {
  for (std::atomic<const char*>& entry : entries) {
    if (const char* path = entry.exchange(nullptr)) unlink(path);
  }
}

}  // namespace logsum
