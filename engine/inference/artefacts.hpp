// Directions in which the exact integral is flat, as with two normal deviations on one term. Any finite set of draws
// bends the likelihood a little along them, but people's scores there are all noise.
#pragma once

#include "engine/inference/curvature.hpp"
#include "engine/mixing/noise.hpp"

namespace logsum {

/// The parameters of each direction in which the scores' variance is nearly all noise.
std::vector<Indices> find_artefacts(const Matrix& score_products, const Noise& noise, const Indices& free);

/// Whether some direction has much more noise than accurate estimates allow.
bool may_have_artefacts(const Matrix& score_products, const Noise& noise, const Indices& free);

/// Looks for them with ever more nodes, under which the share of any true direction falls. It looks near `x`, where no
/// deviation is 0: there its scores would vanish whatever the model.
std::vector<Indices> search_for_artefacts(const Likelihood& plain, const optimize::Space& space, Vector x,
                                          const Indices& idle);

/// Removes the least curvature among each set of parameters.
void flatten(const std::vector<Indices>& artefacts, const Vector& unit, Matrix& hessian);

}  // namespace logsum
