// Blocks of large unlabelled choice sets, which lie end to end with the SIMD lanes along their alternatives.
#pragma once

#include "kernels/logit.hpp"
#include "kernels/segments.hpp"

namespace logsum::kernels {

/// As `logit` or, if the request has nests, `nested_logit`, but the whole gradient of each row is in `slopes`.
Losses ragged_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian);

/// The probabilities, and with `Order::gradient` their slopes: ∇P = P (μ z + common), by the cell and its nest.
struct RaggedShares {
  const double* probability;
  const double* logsum;  ///< By set.
  Segments nests;        ///< Of all sets in turn. Without any, the sets themselves.
  const double* mu;      ///< By nest.
  Group own;             ///< z, by cell.
  Columns common;        ///< By nest.
  Columns of_logsum;     ///< By set.
};

RaggedShares ragged_shares(const LossRequest& request, Arena& arena);

/// The sum over the rows that share each set.
double* sum_by_set(const Block& block, const double* values, Arena& arena);

/// Adds the indexed columns times their coefficients.
void add_indexed(std::span<const IndexedColumn> columns, const double* coefficients, double* sum, std::size_t cells);

/// Adds to `vector`, for each column, the weighted sum over the sets of its mean square about the set's first value.
void add_ragged_squares(const Block& block, double* vector);

}  // namespace logsum::kernels
