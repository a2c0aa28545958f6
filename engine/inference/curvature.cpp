#include "engine/inference/curvature.hpp"

#include <algorithm>

namespace logsum {
namespace {

/// Rounding leaves a flat direction some 1e-15, and one observation in ten million gives 1e-7.
constexpr double flat = 1e-11;
constexpr double negative = -1e-8;
constexpr double negligible_part = 1e-5;

}  // namespace

Curvature::Curvature(const Matrix& hessian, Indices free, Vector unit)
    : free_(std::move(free)), unit_(std::move(unit)), inverse_(optimize::make_square(hessian.rows())) {
  inverse_.setZero();
  if (free_.empty()) return;
  const Matrix scaled = optimize::scaled_part(hessian, free_, unit_);
  const auto factor = optimize::Cholesky::of(scaled);
  Matrix inverse = factor ? factor->inverse() : Matrix();
  // The inverse's trace bounds its largest eigenvalue, which spares a healthy model the decomposition.
  if (!factor || !(inverse.trace() < 1 / flat)) {
    const auto [values, vectors] = optimize::spectrum(scaled);
    const Index weak = (values.array() < flat).count();
    const Index strong = values.size() - weak;
    inverse =
        optimize::outer_square(vectors.rightCols(strong) * values.tail(strong).cwiseSqrt().cwiseInverse().asDiagonal());
    flat_ = vectors.leftCols(weak);
    curves_down_ = values[0] < negative;
  }
  const Vector scale = unit_(free_).cwiseInverse();
  for (Index j = 0; j < scale.size(); ++j) {
    for (Index i = 0; i < scale.size(); ++i) inverse_(free_[i], free_[j]) = inverse(i, j) * (scale[i] * scale[j]);
  }
}

std::vector<Indices> Curvature::flat_sets() const {
  Indices waiting;
  for (Index i = 0; i < flat_.rows(); ++i) {
    if (flat_.row(i).norm() > negligible_part) waiting.push_back(i);
  }
  std::vector<Indices> sets;
  while (!waiting.empty()) {
    Indices set{waiting.front()};
    waiting.erase(waiting.begin());
    for (std::size_t next = 0; next < set.size(); ++next) {
      const Vector member = flat_.row(set[next]).normalized();
      const auto tied = std::stable_partition(waiting.begin(), waiting.end(), [&](Index i) {
        return std::abs(flat_.row(i).normalized().dot(member)) < 1e-4;
      });
      set.insert(set.end(), tied, waiting.end());
      waiting.erase(tied, waiting.end());
    }
    for (Index& member : set) member = free_[member];
    std::ranges::sort(set);
    sets.push_back(std::move(set));
  }
  return sets;
}

bool Curvature::varies_when_flat(const Vector& gradient) const {
  if (flat_count() == 0) return false;
  const Vector scaled = gradient(free_).cwiseQuotient(unit_(free_));
  return (flat_.transpose() * scaled).norm() > negligible_part * scaled.norm();
}

}  // namespace logsum
