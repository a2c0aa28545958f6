#include "engine/inference/accuracy.hpp"

#include <numbers>

#include "engine/inference/symmetry.hpp"

namespace logsum {

Indices inside(const optimize::Space& space, const Vector& x) {
  Indices found;
  for (Index k = 0; k < x.size(); ++k) {
    if (x[k] > space.lower[k] && x[k] < space.upper[k]) found.push_back(k);
  }
  return found;
}

Indices idle_parameters(const Design& design, const Vector& x, const Curvature& curvature) {
  constexpr double clear_t = 3.5;
  const auto is_clear = [&](Index k) {
    return std::abs(x[k]) > clear_t * std::sqrt(std::abs(curvature.inverse()(k, k)));
  };
  std::vector<Indices> idle;
  for (const Symmetry& symmetry : find_symmetries(design)) {
    if (std::ranges::none_of(symmetry.parameters, is_clear))
      idle.emplace_back(symmetry.parameters.begin(), symmetry.parameters.end());
  }
  return members(idle);
}

Accuracy accuracy_of(const Noise& noise, const Curvature& curvature, const Matrix& score_products, const Indices& idle,
                     const optimize::Space& space, const std::atomic<bool>* interrupt) {
  const Matrix& classical = curvature.inverse();
  if (noise.other_hessian.size() == 0 || classical.size() == 0) return {noise.log_likelihood};
  const Curvature other(noise.other_hessian, curvature.free(), space.curvature().cwiseSqrt(), interrupt);
  const Vector robust = optimize::sandwich(classical, score_products).diagonal();
  const Vector other_robust = optimize::sandwich(other.inverse(), noise.other_score_products).diagonal();
  const Vector simulation = simulation_covariance(noise, curvature).diagonal();
  const auto unsteadiness = [](double a, double b) {
    return a > 0 && b > 0 ? std::abs(std::log(a / b)) / 2 / std::numbers::sqrt2 : 1;
  };

  Accuracy accuracy{noise.log_likelihood, 0, 0};
  const Indices unjudged = members({members(curvature.flat_sets()), idle});
  for (const Index k : curvature.free()) {
    if (std::ranges::binary_search(unjudged, k)) continue;
    accuracy.estimates = std::max(accuracy.estimates, std::sqrt(std::abs(simulation[k] / classical(k, k))));
    accuracy.errors = std::max(accuracy.errors, unsteadiness(classical(k, k), other.inverse()(k, k)));
    // Where the scores vanish, as at a deviation of 0, there is no robust error to keep steady.
    if (robust[k] > 0.1 * classical(k, k))
      accuracy.errors = std::max(accuracy.errors, unsteadiness(robust[k], other_robust[k]));
  }
  return accuracy;
}

}  // namespace logsum
