// Joining parsed chunks into one table.
#pragma once

#include <shared_mutex>

#include "engine/table/chunk.hpp"

namespace logsum {

class TableBuilder {
 public:
  TableBuilder(const Layout& layout, std::string source);

  /// Where a chunk goes in the table.
  struct Place {
    std::size_t first_row = 0;
    std::vector<double> labels;  ///< The table's cell for each of the chunk's labels.
  };

  /// Takes chunks one at a time, in the file's order. `progress` is the share of the file up to the chunk's end, or 0.
  Place reserve(const ParsedChunk& chunk, double progress);
  /// Takes them on any thread.
  void fill(const ParsedChunk& chunk, const Place& place);

  [[nodiscard]] std::size_t lines() const { return lines_; }
  Table finish(double seconds);

 private:
  void grow(std::size_t capacity);

  const Layout& layout_;
  Table table_;
  std::size_t lines_;
  Dictionary labels_;
  Misfits misfits_;
  std::shared_mutex growing_;
  std::size_t capacity_ = 0;  ///< Rows that each column has room for.
  kernels::Buffer<double> cells_;
};

}  // namespace logsum
