#include "engine/optimize/step_rule.hpp"

#include <algorithm>

namespace logsum::optimize {

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all{"trust-region", "newton", "bfgs", "gd", "hybrid"};
    all.insert(all.end(), stochastic_gradient_names().begin(), stochastic_gradient_names().end());
    return all;
  }();
  return names;
}

std::unique_ptr<StepRule> make_step_rule(const std::string& method, const Space& space) {
  if (method == "trust-region") return make_trust_region();
  if (method == "newton") return make_newton();
  if (method == "bfgs" || method == "hybrid") return make_bfgs(space, method == "hybrid");
  if (method == "gd") return make_gradient_descent();
  return make_stochastic_gradient(method, space);
}

double longest_step(const Space& space, const Vector& x) {
  return 5 * std::sqrt(static_cast<double>(x.size())) + space.length(x);
}

bool has_fallen(const Point& from, const Point& to, double required) {
  return to.loss <= from.loss - required + 1e-14 * std::abs(from.loss);
}

std::optional<Point> line_search(const Point& here, const Vector& direction, Objective& objective, Check check) {
  const Space& space = objective.space();
  if (!check) return Point{{}, space.clamp(here.x + direction)};
  double length = 1;
  for (int attempt = 0; length * space.length(direction) > 1e-13; ++attempt) {
    Point trial = objective.at(space.clamp(here.x + length * direction), order_for(attempt, *check));
    const double slope = std::min(0.0, here.gradient.dot(trial.x - here.x));
    if (has_fallen(here, trial, -1e-4 * slope)) return trial;
    // To the bottom of the parabola through the two points.
    const double bottom = -slope / (2 * (trial.loss - here.loss - slope));
    length *= std::isfinite(bottom) ? std::clamp(bottom, 0.2, 0.5) : 0.25;
  }
  return std::nullopt;
}

Outlook outlook_from_gradient(const Point& here, const Space& space) {
  return {10 * space.free_slopes(here.x, here.gradient).cwiseAbs2().cwiseQuotient(space.curvature()).sum()};
}

}  // namespace logsum::optimize
