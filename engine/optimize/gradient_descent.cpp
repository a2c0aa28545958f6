// Steepest descent on scaled variables, with a line search.
#include <algorithm>

#include "engine/optimize/step_rule.hpp"

namespace logsum::optimize {
namespace {

class GradientDescent : public StepRule {
 public:
  [[nodiscard]] Order order(const Stage& /*stage*/) const override { return Order::gradient; }

  Outlook examine(const Point& here, const Objective& objective) override {
    return outlook_from_gradient(here, objective.space());
  }

  std::optional<Point> step(const Point& here, Objective& objective, Check check) override {
    const Space& space = objective.space();
    const Vector downhill = -space.free_slopes(here.x, here.gradient).cwiseQuotient(space.curvature());
    rate_ = std::min(rate_, longest_step(space, here.x) / space.length(downhill));
    std::optional<Point> next = line_search(here, rate_ * downhill, objective, check.value_or(Order::value));
    // The next search starts a little beyond where this one ended.
    rate_ = next ? 1.5 * space.length(next->x - here.x) / space.length(downhill) : 1;
    if (!(rate_ > 0)) rate_ = 1;
    return next;
  }

 private:
  double rate_ = 1;
};

}  // namespace

std::unique_ptr<StepRule> make_gradient_descent() { return std::make_unique<GradientDescent>(); }

}  // namespace logsum::optimize
