// BFGS, and the hybrid that takes Newton steps until the batch passes 30 % of the data and then goes on from the last
// Hessian. It updates the Hessian rather than its inverse, which gives the same steps and lets bounds be handled as
// they are for Newton.
#include "engine/optimize/quadratic.hpp"
#include "engine/optimize/step_rule.hpp"

namespace logsum::optimize {
namespace {

constexpr double hybrid_share = 0.3;

class Bfgs : public StepRule {
 public:
  Bfgs(const Space& space, bool starts_as_newton) : is_newton_(starts_as_newton) {
    if (!starts_as_newton) restart(space);
  }

  [[nodiscard]] Order order(const Stage& stage) const override {
    const bool has_start = hessian_.size() > 0;
    return is_newton_ && (stage.batch->share() <= hybrid_share || !has_start) ? Order::hessian : Order::gradient;
  }

  Outlook examine(const Point& here, const Objective& objective) override {
    if (here.has(Order::hessian)) hessian_ = here.hessian;
    is_newton_ = is_newton_ && objective.stage().batch->share() <= hybrid_share;
    model_ = std::make_unique<Quadratic>(objective.space(), here.x, here.gradient, hessian_);
    if (model_->curves_down() && !is_newton_) {
      hessian_ = model_->convex_hessian();
      model_ = std::make_unique<Quadratic>(objective.space(), here.x, here.gradient, hessian_);
    }
    return {model_->decrement()};
  }

  std::optional<Point> step(const Point& here, Objective& objective, Check check) override {
    const Space& space = objective.space();
    if (check && !is_newton_) check = Order::gradient;
    std::optional<Point> next = line_search(here, model_->step(longest_step(space, here.x)), objective, check);
    if (!next) {
      restart(space);
    } else if (check && !is_newton_) {
      // Both gradients of a pair must come from the same batch.
      if (!next->has(Order::gradient)) next = objective.at(next->x, Order::gradient);
      if (next->has(Order::gradient)) update(next->x - here.x, next->gradient - here.gradient);
    }
    return next;
  }

 private:
  void restart(const Space& space) { hessian_ = (0.1 * space.curvature()).asDiagonal(); }

  void update(const Vector& step, Vector change) {
    const Vector expected = hessian_ * step;
    const double believed = step.dot(expected);
    if (!(believed > 0)) return;
    // Powell's damping keeps the matrix positive definite where the loss is flat or curves down.
    if (const double found = step.dot(change); found < 0.02 * believed) {
      change = expected + (change - expected) * (0.98 * believed / (believed - found));
    }
    hessian_.noalias() += change * (change / step.dot(change)).transpose();
    hessian_.noalias() -= expected * (expected / believed).transpose();
  }

  bool is_newton_;
  Matrix hessian_;
  std::unique_ptr<Quadratic> model_;
};

}  // namespace

std::unique_ptr<StepRule> make_bfgs(const Space& space, bool starts_as_newton) {
  return std::make_unique<Bfgs>(space, starts_as_newton);
}

}  // namespace logsum::optimize
