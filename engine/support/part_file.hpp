// The hidden files that outputs are written to until they are whole.
#pragma once

#include <atomic>
#include <filesystem>
#include <memory>

namespace logsum {

/// A name in a folder that no other file has. Whatever has that name is removed with the object.
class PartFile {
 public:
  explicit PartFile(const std::filesystem::path& folder);
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile();

  [[nodiscard]] const char* path() const { return path_->c_str(); }

  /// For a process that is about to end without running destructors. A signal handler may call it.
  static void remove_all();

 private:
  std::unique_ptr<const std::filesystem::path> path_;
  std::atomic<const char*>* entry_ = nullptr;
};

}  // namespace logsum
