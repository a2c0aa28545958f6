// Blocks of large unlabelled choice sets, which lie end to end with the SIMD lanes along their alternatives.
#pragma once

#include "kernels/logit.hpp"

namespace logsum::kernels {

/// As `logit`, but the whole gradient of each row is in `slopes`, and there is no `residual`.
Losses ragged_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian);

/// ∂loss / ∂utility in each cell, times the weights.
const double* weighted_ragged_residuals(const Block& block, const Losses& losses, Arena& arena);

/// Adds to `vector`, for each column, the weighted sum over the sets of its mean square about the set's first value.
void add_ragged_squares(const Block& block, double* vector);

}  // namespace logsum::kernels
