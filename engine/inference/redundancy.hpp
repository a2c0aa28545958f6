// Parameters that can move together, whatever their values, and leave the likelihood as it is.
#pragma once

#include "engine/inference/curvature.hpp"
#include "engine/likelihood/likelihood.hpp"

namespace logsum {

struct Redundancy {
  std::vector<Indices> sets;
  Index count = 0;  ///< The parameters that are too many.
};

/// What the data can tell about some parameters near `x`, which need not be an optimum. Nothing if `x` is undefined.
///
/// Away from an exact optimum, a nonlinear model's Hessian bends along a redundancy, by the gradient that
/// is left. The products of the scores do not, so they take its place.
std::optional<Curvature> information_at(const Likelihood& likelihood, const Vector& x, const Indices& parameters);

/// Among `parameters`. A direction that is flat at the estimates may be so only there, so this looks at points in
/// general position, around each of the `centres`. It takes a pass for each.
Redundancy find_redundancy(const Likelihood& likelihood, std::span<const Vector> centres, const Indices& parameters);

}  // namespace logsum
