// What the noise of the draws does to the estimates and their errors.
#pragma once

#include "engine/inference/curvature.hpp"
#include "engine/mixing/integration.hpp"

namespace logsum {

/// The parameters that are neither fixed nor at a bound.
Indices inside(const optimize::Space& space, const Vector& x);

/// The covariance of the estimates over sets of draws.
inline Matrix simulation_covariance(const Noise& noise, const Curvature& curvature) {
  return optimize::sandwich(curvature.inverse(), noise.gradient);
}

/// The parameters of draws whose effect cannot be told from none. Near such a point the likelihood is hardly quadratic
/// in them, so their standard errors are no steady yardstick.
Indices idle_parameters(const Design& design, const Vector& x, const Curvature& curvature);

/// Of all parameters but those that are `idle`.
Accuracy accuracy_of(const Noise& noise, const Curvature& curvature, const Matrix& score_products, const Indices& idle,
                     const optimize::Space& space, const std::atomic<bool>* interrupt);

}  // namespace logsum
