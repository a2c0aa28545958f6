// Curvature that only a mixed model's finite draws provide.
#pragma once

#include "engine/inference/curvature.hpp"
#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// Two normal deviations on one term, or a full matrix in place of a Cholesky factor, are not identified, yet any
/// finite set of draws bends the likelihood a little along them. In such a direction people's scores are
/// all noise, which a second set of draws shows. Makes the Hessian flat there, and says whether it found any.
bool flatten_artefacts(const Matrix& score_products, const Matrix& noise, const Indices& free, Matrix& hessian);

}  // namespace logsum
