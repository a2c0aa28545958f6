// The cubic parts of dense algebra, on the same SIMD tiles as the likelihood and in parallel when large.
#pragma once

#include <cstddef>

#include "kernels/memory.hpp"

namespace logsum::kernels {

/// An odd number of cache lines, so that neighbouring columns do not compete for the same cache sets.
constexpr std::size_t dense_stride(std::size_t rows) { return round_up(rows) | line_lanes; }

/// A column-major matrix whose columns are aligned and padded with zeros to `dense_stride(rows)`.
struct Dense {
  double* values;
  std::size_t rows;
  std::size_t columns;

  [[nodiscard]] double* column(std::size_t index) const { return values + index * dense_stride(rows); }
};

/// Overwrites the upper triangle of A with U, where A = UᵀU. Returns false unless A is positive definite.
bool factor_cholesky(Dense matrix);

/// Overwrites B with U⁻ᵀB.
void solve_transposed(Dense upper, Dense right);

/// `result` += AᵀB.
void multiply_transposed(Dense a, Dense b, Dense result);

}  // namespace logsum::kernels
