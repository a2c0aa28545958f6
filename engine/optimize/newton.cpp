// The two rules that use the exact Hessian.
#include <algorithm>

#include "engine/optimize/quadratic.hpp"
#include "engine/optimize/step_rule.hpp"

namespace logsum::optimize {
namespace {

class SecondOrder : public StepRule {
 public:
  [[nodiscard]] Order order(const Stage& /*stage*/) const override { return Order::hessian; }

  [[nodiscard]] bool is_second_order() const override { return true; }

  Outlook examine(const Point& here, const Objective& objective) override {
    model_ = std::make_unique<Quadratic>(objective.space(), here.x, here.gradient, here.hessian);
    return {model_->decrement(), model_->curves_down()};
  }

 protected:
  [[nodiscard]] const Quadratic& model() const { return *model_; }

  /// Of a step. Where the loss is not convex its model says little about distance.
  [[nodiscard]] double reach(const Space& space, const Point& here) const {
    return longest_step(space, here.x) * (model().curves_down() ? 0.2 : 1);
  }

 private:
  std::unique_ptr<Quadratic> model_;
};

/// Goes along Newton's step as far as the loss keeps falling.
class Newton : public SecondOrder {
 public:
  std::optional<Point> step(const Point& here, Objective& objective, Check check) override {
    return line_search(here, model().step(reach(objective.space(), here)), objective, check);
  }
};

/// Takes the best step within a radius, which follows how well the model has predicted.
class TrustRegion : public SecondOrder {
 public:
  std::optional<Point> step(const Point& here, Objective& objective, Check check) override {
    const Space& space = objective.space();
    radius_ = std::min(radius_, reach(space, here));
    for (int attempt = 0; radius_ > 1e-13; ++attempt) {
      const Vector step = model().step(radius_);
      if (!check) return Point{{}, space.clamp(here.x + step)};
      Point trial = objective.at(space.clamp(here.x + step), order_for(attempt, *check));
      const double predicted = model().fall(step);
      if (!(predicted > 0) || !has_fallen(here, trial, 0.25 * predicted)) {
        radius_ = std::min(radius_, space.length(step)) / 3;
      } else if (has_fallen(here, trial, 0.75 * predicted)) {
        radius_ = std::max(radius_, 3 * space.length(step));
      }
      if (predicted > 0 && has_fallen(here, trial, 0.01 * predicted)) return trial;
    }
    radius_ = HUGE_VAL;
    return std::nullopt;
  }

 private:
  double radius_ = HUGE_VAL;
};

}  // namespace

std::unique_ptr<StepRule> make_newton() { return std::make_unique<Newton>(); }
std::unique_ptr<StepRule> make_trust_region() { return std::make_unique<TrustRegion>(); }

}  // namespace logsum::optimize
