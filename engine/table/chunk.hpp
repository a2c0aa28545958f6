// Converting one stretch of whole records to columns.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "engine/table/layout.hpp"
#include "kernels/memory.hpp"

namespace logsum {

/// Distinct texts, numbered in order of appearance.
class Dictionary {
 public:
  std::size_t index_of(std::string_view text) {
    if (const auto found = indices_.find(text); found != indices_.end()) return found->second;
    const std::size_t index = texts_.size();
    indices_.emplace(texts_.emplace_back(text), index);
    return index;
  }

  [[nodiscard]] const std::deque<std::string>& texts() const { return texts_; }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, std::size_t> indices_;
};

/// Rows that do not fit the header.
struct Misfits {
  std::size_t count = 0;
  std::size_t line = 0;  ///< Of the first, and what is wrong with it.
  std::string problem;
};

/// Lines and labels are numbered within the chunk.
struct ParsedChunk {
  std::size_t rows = 0;
  std::size_t lines = 0;
  std::vector<double*> columns;  ///< One for each field of the layout.
  std::vector<bool> has_labels;
  Dictionary labels;
  std::vector<std::pair<std::size_t, std::size_t>>
      line_jumps;  ///< Rows that are not on the line after the last, and their lines.
  Misfits misfits;
};

/// The columns live in `arena`.
ParsedChunk parse_chunk(std::string_view text, const Layout& layout, kernels::Arena& arena);

}  // namespace logsum
