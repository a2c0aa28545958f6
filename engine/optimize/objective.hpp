// The function that a step rule sees: the current batch, with every evaluation counted.
#pragma once

#include <optional>

#include "engine/optimize/finite_sum.hpp"

namespace logsum::optimize {

/// What a schedule hands to the loop.
struct Stage {
  std::shared_ptr<const Batch> batch;
  bool is_whole = false;
  /// A sample may miss a rare term or be separated by it, so its loss gets this many rows' worth of pull towards
  /// where the stage began.
  double pull = 0;
  std::size_t part = 0;  ///< Which one it is, if the batch is one of `parts` that divide the units.
  std::size_t parts = 1;
};

struct Point : Evaluation {
  Vector x;
};

/// Adds the energy of a spring that is stretched by `stretch`, to as many derivatives as the evaluation has.
inline void add_pull(const Vector& stiffness, const Vector& stretch, Evaluation& evaluation) {
  const Vector force = stiffness.cwiseProduct(stretch);
  evaluation.loss += 0.5 * force.dot(stretch);
  if (evaluation.has(Order::gradient)) evaluation.gradient += force;
  if (evaluation.has(Order::hessian)) evaluation.hessian.diagonal() += stiffness;
}

class Objective {
 public:
  explicit Objective(const Space& space) : space_(space) {}

  void enter(Stage stage, const Vector& x) {
    stage_ = std::move(stage);
    anchor_ = x;
    stiffness_ = stage_.pull * space_.scale.cwiseAbs2();
    // Two bounds also say how far a variable can be from here, which a small sample's noise must not overrule.
    const Eigen::ArrayXd width = space_.upper - space_.lower;
    if (stage_.pull > 0) stiffness_.array() += (width > 0).select(16 / (width.square() * stage_.batch->share()), 0);
  }

  /// Whether the next step is likely to be the last.
  void expect_end(bool is_likely) { expects_end_ = is_likely; }

  Point at(Vector x, Order order) {
    const bool is_at_end = expects_end_ && stage_.is_whole && order == Order::hessian;
    Point point{is_at_end ? stage_.batch->evaluate_at_end(x) : stage_.batch->evaluate(x, order), std::move(x)};
    passes_ += stage_.batch->share();
    if (stage_.is_whole && !point.has(order)) last_undefined_ = point.x;
    if (stage_.pull > 0) add_pull(stiffness_, point.x - anchor_, point);
    return point;
  }

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] const Stage& stage() const { return stage_; }
  [[nodiscard]] double passes() const { return passes_; }
  [[nodiscard]] const Vector& last_undefined() const { return last_undefined_; }

 private:
  const Space& space_;
  Stage stage_;
  Vector anchor_;
  Vector stiffness_;
  Vector last_undefined_;
  double passes_ = 0;
  bool expects_end_ = false;
};

}  // namespace logsum::optimize
