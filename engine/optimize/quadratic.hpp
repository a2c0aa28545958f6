// The local quadratic model of the loss, and the best steps on it within the bounds.
#pragma once

#include "engine/optimize/algebra.hpp"

namespace logsum::optimize {

/// It refers to its arguments, which must outlive it.
class Quadratic {
 public:
  Quadratic(const Space& space, const Vector& x, const Vector& gradient, const Matrix& hessian);

  /// The Newton decrement gᵀH⁻¹g over the variables that no bound holds, with H made positive definite.
  [[nodiscard]] double decrement() const { return decrement_; }
  /// Whether the loss curves down in some free direction, as it does at a saddle.
  [[nodiscard]] bool curves_down() const { return downhill_.size() > 0; }

  /// The step to the model's lowest point within `radius`, as `Space::length` measures it.
  [[nodiscard]] Vector step(double radius) const;
  /// The Hessian, made positive definite, and diagonal in the variables that bounds hold.
  [[nodiscard]] Matrix convex_hessian() const;
  /// The fall in the loss that the model predicts.
  [[nodiscard]] double fall(const Vector& step) const { return -step.dot(gradient_ + 0.5 * (hessian_ * step)); }

 private:
  void reflect_curvature();
  void shift_curvature();
  void note_lowest(double curvature, const Vector& direction);
  [[nodiscard]] Vector respect_bounds(Vector step, double radius) const;
  [[nodiscard]] Vector unscaled(const Vector& step) const;

  const Space& space_;
  const Vector& x_;
  const Vector& gradient_;
  const Matrix& hessian_;
  Indices free_;
  Vector unit_;
  // These are over the free variables, in units in which the Hessian's diagonal is about 1.
  Vector slope_;
  Matrix convex_;
  std::optional<Cholesky> factor_;
  Vector newton_;
  Vector downhill_;  ///< The direction of the most negative curvature, if there is one.
  double lowest_curvature_ = 0;
  double decrement_ = 0;
};

}  // namespace logsum::optimize
