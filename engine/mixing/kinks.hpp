// Kinks in a random taste, as in max(0, mean + sd * u). The average over the draws is smooth, and its Hessian has a
// term for the kink that no single node shows. Held tastes have it in their density; any others need differences.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/optimize/algebra.hpp"

namespace logsum {

/// The free parameters that move a kink across the nodes.
optimize::Indices kinked_parameters(const Design& design, const Coordinates& layout);

/// Replaces their rows and columns of the Hessian at `x`, by differences of the gradient that span many nodes.
void difference_hessian(const optimize::Batch& batch, const Coordinates& layout, const optimize::Indices& kinked,
                        const Vector& x, Matrix& hessian);

}  // namespace logsum
