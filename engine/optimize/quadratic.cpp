#include "engine/optimize/quadratic.hpp"

#include <algorithm>
#include <numeric>

namespace logsum::optimize {
namespace {

/// Far below any real curvature and above rounding, so that a parameter that is not identified stays where it is.
constexpr double ridge = 1e-13;
constexpr double least_negative_curvature = 1e-9;
constexpr Index most_reflected = 64;   // Variables. From there on, a spectrum takes longer than a pass over a sample.
constexpr double saddle_stride = 0.3;  // In the units of `Space::length`.

/// Minimises gᵀp + ½ pᵀHp within `radius`, by Moré and Sorensen's iteration on the shift of H's diagonal.
Vector solve_within(const Matrix& hessian, const Vector& slope, std::optional<Cholesky> factor, double radius) {
  double shift = ridge;
  Vector step = Vector::Zero(slope.size());
  for (int attempt = 0; attempt < 30; ++attempt) {
    if (factor) {
      step = -factor->solve(slope);
      const double length = step.norm();
      if (length <= 1.25 * radius) return step;
      shift += length * length / step.dot(factor->solve(step)) * (length - radius) / radius;
    } else {
      shift *= 10;
    }
    factor = Cholesky::of(hessian, shift);
  }
  return step * std::min(1.0, radius / step.norm());
}

}  // namespace

Quadratic::Quadratic(const Space& space, const Vector& x, const Vector& gradient, const Matrix& hessian)
    : space_(space), x_(x), gradient_(gradient), hessian_(hessian), unit_(space.curvature().cwiseSqrt()) {
  for (Index k = 0; k < x.size(); ++k) {
    if (!space.holds(k, x[k], gradient[k])) free_.push_back(k);
  }
  slope_ = gradient(free_).cwiseQuotient(unit_(free_));
  convex_ = scaled_part(hessian, free_, unit_);
  factor_ = Cholesky::of(convex_, ridge);
  if (!factor_) convex_.rows() <= most_reflected ? reflect_curvature() : shift_curvature();
  newton_ = factor_ ? Vector(-factor_->solve(slope_)) : Vector(-slope_);
  decrement_ = -slope_.dot(newton_);
}

/// Replaces each eigenvalue by its magnitude, which turns Newton's step away from a saddle instead of towards it.
void Quadratic::reflect_curvature() {
  const auto [values, vectors] = spectrum(convex_);
  note_lowest(values[0], vectors.col(0));
  const Vector magnitudes = values.cwiseAbs().cwiseMax(ridge * values.cwiseAbs().maxCoeff());
  convex_ = outer_square(vectors * magnitudes.cwiseSqrt().asDiagonal());
  factor_ = Cholesky::of(convex_, ridge);
}

/// Raises all eigenvalues alike, which damps the step more but costs only a few factorisations.
void Quadratic::shift_curvature() {
  double shift = 100 * ridge;
  factor_ = Cholesky::shifted_enough(convex_, shift);
  if (!factor_) return;
  const Vector weakest = factor_->weakest_direction({}, 8);
  note_lowest(weakest.dot(convex_ * weakest), weakest);
  if (shift < -2 * lowest_curvature_) {
    shift = -2 * lowest_curvature_;
    factor_ = Cholesky::of(convex_, shift);
  }
  convex_.diagonal().array() += shift;
}

void Quadratic::note_lowest(double curvature, const Vector& direction) {
  lowest_curvature_ = curvature;
  if (curvature < -least_negative_curvature) downhill_ = direction.dot(slope_) > 0 ? -direction : direction;
}

Matrix Quadratic::convex_hessian() const {
  Matrix scaled = Matrix::Identity(x_.size(), x_.size());
  scaled(free_, free_) = convex_;
  return unit_.asDiagonal() * scaled * unit_.asDiagonal();
}

Vector Quadratic::unscaled(const Vector& step) const {
  Vector full = Vector::Zero(x_.size());
  full(free_) = step.cwiseQuotient(unit_(free_));
  return full;
}

Vector Quadratic::step(double radius) const {
  const double to_scaled = std::sqrt(space_.mass);
  const double reach = radius * to_scaled;
  Vector step =
      respect_bounds(newton_.norm() <= reach ? newton_ : solve_within(convex_, slope_, factor_, reach), reach);
  if (!curves_down()) return step;
  // Near a saddle the slope is too small to follow, so go along the curvature.
  const double stride = std::min(radius, saddle_stride) * to_scaled;
  if (decrement_ > std::min(1.0, -lowest_curvature_ * stride * stride)) return step;
  for (const double sign : {1, -1}) {
    Vector aside = space_.clamp(x_ + step + unscaled(sign * stride * downhill_)) - x_;
    if (fall(aside) > 1.5 * fall(step)) return aside;
  }
  return step;
}

/// Stops at their bounds the variables that would cross them, and solves again for the others.
Vector Quadratic::respect_bounds(Vector step, double radius) const {
  Vector first = unscaled(step);
  // A loss that is not convex can turn steep near a bound, as it does at a small λ, so a far one is neared in stages.
  const auto towards = [&](const Vector& bound) -> Vector {
    const auto is_far = ((bound - x_).cwiseProduct(space_.scale).array().abs() > 0.15) && bound.array().isFinite();
    return space_.is_convex ? bound : Vector(is_far.select(x_ + 0.6 * (bound - x_), bound));
  };
  const Space box{towards(space_.lower), towards(space_.upper)};
  Indices moving(free_.size());
  std::iota(moving.begin(), moving.end(), 0);
  for (int round = 0; round < 8; ++round) {
    const Vector target = x_ + unscaled(step);
    const Vector allowed = box.clamp(target);
    if (std::erase_if(moving, [&](Index i) { return allowed[free_[i]] != target[free_[i]]; }) == 0) {
      if (round == 0) return first;
      break;
    }
    step = (allowed - x_)(free_).cwiseProduct(unit_(free_));
    step(moving).setZero();
    const Matrix rest = convex_(moving, moving);
    step(moving) = solve_within(rest, (slope_ + convex_ * step)(moving), Cholesky::of(rest, ridge), radius);
  }
  // The bounds are overshot a little, so that clamping lands on them exactly.
  Vector repaired = box.clamp(x_ + unscaled(step) * (1 + 1e-12)) - x_;
  if (gradient_.dot(repaired) < 0 && fall(repaired) > 0) return repaired;
  for (Vector shorter = first; shorter.norm() > 1e-12 * first.norm(); shorter /= 2) {
    repaired = box.clamp(x_ + shorter) - x_;
    if (fall(repaired) > 0) break;
  }
  return repaired;
}

}  // namespace logsum::optimize
