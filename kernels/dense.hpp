// The cubic parts of dense algebra, in parallel when large.
#pragma once

#include <cstddef>

#include "kernels/memory.hpp"

namespace logsum::kernels {

/// A matrix in bands of `line_lanes` rows. A band holds a cache line of each column in turn, so that products stream
/// through memory. Both sizes are multiples of `line_lanes`.
struct Banded {
  double* values;
  std::size_t rows;
  std::size_t columns;

  /// The line of `column` in the band that starts at `row`.
  [[nodiscard]] double* line(std::size_t row, std::size_t column) const {
    return values + row * columns + column * line_lanes;
  }
};

/// Overwrites the lower triangle of A with L, where A = LLᵀ, but with the reciprocals of L's diagonal. Returns false
/// unless A is positive definite.
bool factor_cholesky(Banded matrix);

/// Overwrites the identity with L⁻ᵀ.
void invert_transposed(Banded factor, Banded identity);

enum class Shape : std::uint8_t {
  general,
  symmetric,           ///< Only the lower triangle of the result is needed.
  symmetric_of_upper,  ///< Likewise, and A and B are upper triangular.
};

/// `result` -= ABᵀ.
void subtract_product(Banded a, Banded b, Shape shape, Banded result);

}  // namespace logsum::kernels
