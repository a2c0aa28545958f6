// Runs of cells that lie end to end, such as the sets of a ragged block or the nests within them. The SIMD lanes run
// along a segment.
#pragma once

#include "kernels/block.hpp"
#include "kernels/memory.hpp"

namespace logsum::kernels {

struct Segments {
  std::span<const std::uint32_t> starts;  ///< With the end of the last. The first is within a cache line of 0.
  std::size_t cells;                      ///< The length of a column, with its padding.

  [[nodiscard]] std::size_t size() const { return starts.size() - 1; }
  /// The length of a column that has a number for each segment.
  [[nodiscard]] std::size_t rows() const { return round_up(size()); }
};

struct SegmentShares {
  double* shares;  ///< e^value / Σ e^value, by cell, and 0 in the padding.
  double* logsum;  ///< ln Σ e^value, by segment. It is minus infinity if all values are.
};

SegmentShares softmax_within(Segments segments, const double* values, Arena& arena, ReadAhead& ahead);

/// A new column, with each segment's values times its factor, and 0 in the padding.
double* scale_within(Segments segments, const double* values, const double* factors, Arena& arena);

/// Σ share × value in each segment: a column for each of the group's, then one for each level of its indexed ones.
Columns means_within(Segments segments, const Group& group, const double* shares, Arena& arena);

/// Adds to `vector`, for each column, the weighted sum over the segments of its mean square about their first value.
void add_squares_within(Segments segments, Columns columns, const double* weights, double* vector);

}  // namespace logsum::kernels
