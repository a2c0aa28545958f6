// A model file and those that it extends, as TOML.
#pragma once

#include <deque>

#include "engine/model/section.hpp"

namespace logsum {

class Documents {
 public:
  /// Adds the names of the files that `text` extends to the model's `bases`.
  Documents(Model& model, const std::string& text, const std::filesystem::path& folder);

  [[nodiscard]] Entry root() const;
  /// A path as it is written, made relative to its own file's folder.
  [[nodiscard]] std::filesystem::path path(const Entry& entry) const { return folders_[entry.file()] / entry.text(); }

 private:
  void add(const std::string& text, const std::filesystem::path& folder);

  const Model& model_;
  std::deque<toml::table> tables_;
  std::vector<std::filesystem::path> folders_;
};

}  // namespace logsum
