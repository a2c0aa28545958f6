#include "engine/inference/curvature.hpp"

#include <algorithm>

#include "engine/error.hpp"

namespace logsum {
namespace {

/// Rounding leaves a flat direction some 1e-15, and one observation in ten million gives 1e-7.
constexpr double least_curvature = 1e-11;
constexpr double negative = -1e-8;
constexpr double negligible_part = 1e-5;
constexpr Index largest_spectrum = 400;  // A larger one takes seconds that nothing can interrupt.

}  // namespace

Curvature::Curvature(const Matrix& hessian, Indices free, Vector unit, const std::atomic<bool>* interrupt,
                     const Matrix& known_flat)
    : free_(std::move(free)), unit_(std::move(unit)) {
  if (free_.empty()) {
    inverse_.setZero(hessian.rows(), hessian.rows());
    return;
  }
  Matrix scaled = optimize::scaled_part(hessian, free_, unit_);
  if (known_flat.cols() > 0) {
    const Matrix directions = known_flat(free_, Eigen::indexing::all);
    scaled -= directions * (directions.transpose() * scaled);
    scaled -= (scaled * directions) * directions.transpose();
  }
  const auto factor = optimize::Cholesky::of(scaled);
  if (factor && factor->arrow() != nullptr && factor->arrow()->trace() < 1 / least_curvature) {
    inverse_ = arrow_.emplace(factor->arrow()->embedded(free_, unit_)).dense();
    return;
  }
  Matrix inverse = factor ? factor->inverse() : Matrix();
  // The inverse's trace bounds its largest eigenvalue, which spares a healthy model the search.
  if (!factor || !(inverse.trace() < 1 / least_curvature)) {
    const bool is_small = scaled.rows() <= largest_spectrum;
    inverse = is_small ? split_by_spectrum(scaled) : split_by_iteration(scaled, interrupt);
  }
  const Vector scale = unit_(free_).cwiseInverse();
  inverse_ = optimize::make_square(hessian.rows());
  inverse_.setZero();
  for (Index j = 0; j < scale.size(); ++j) {
    for (Index i = 0; i < scale.size(); ++i) inverse_(free_[i], free_[j]) = inverse(i, j) * (scale[i] * scale[j]);
  }
}

Matrix Curvature::sandwich(const Matrix& filling) const {
  return arrow_ ? arrow_->sandwich(filling) : optimize::sandwich(inverse_, filling);
}

Matrix Curvature::split_by_spectrum(const Matrix& scaled) {
  const auto [values, vectors] = optimize::spectrum(scaled);
  const Index weak = (values.array() < least_curvature).count();
  const Index strong = values.size() - weak;
  flat_ = vectors.leftCols(weak);
  curves_down_ = values[0] < negative;
  const Vector roots = values.tail(strong).cwiseSqrt();
  return optimize::outer_square(vectors.rightCols(strong) * roots.cwiseInverse().asDiagonal());
}

Matrix Curvature::split_by_iteration(const Matrix& scaled, const std::atomic<bool>* interrupt) {
  double shift = least_curvature / 100;
  const auto factor = optimize::Cholesky::shifted_enough(scaled, shift);
  curves_down_ = !factor || shift > -negative;
  if (curves_down_) return Matrix::Zero(scaled.rows(), scaled.rows());

  flat_.resize(scaled.rows(), 0);
  while (flat_.cols() < scaled.rows()) {
    check_interrupt(interrupt);
    const Vector weakest = factor->weakest_direction(flat_, 4);
    if (weakest.dot(scaled * weakest) >= least_curvature) break;
    flat_.conservativeResize(Eigen::NoChange, flat_.cols() + 1);
    flat_.rightCols(1) = weakest;
  }
  // With a curvature of 1 in each flat direction, the inverse is 1 there and unchanged in the others.
  const Matrix filler = flat_.cols() > 0 ? optimize::outer_square(flat_) : Matrix::Zero(scaled.rows(), scaled.rows());
  return optimize::Cholesky::of(scaled + filler).value_or(*factor).inverse() - filler;
}

Matrix Curvature::flat_directions() const {
  Matrix directions = Matrix::Zero(unit_.size(), flat_count());
  if (flat_count() > 0) directions(free_, Eigen::indexing::all) = flat_;
  return directions;
}

std::vector<Indices> Curvature::flat_sets() const {
  Indices waiting;
  Matrix parts = flat_.transpose();  // Each parameter's part in the flat directions.
  for (Index i = 0; i < parts.cols(); ++i) {
    if (parts.col(i).norm() > negligible_part) waiting.push_back(i);
    parts.col(i).normalize();
  }
  std::vector<Indices> sets;
  while (!waiting.empty()) {
    Indices set{waiting.front()};
    waiting.erase(waiting.begin());
    for (std::size_t next = 0; next < set.size(); ++next) {
      const auto is_apart = [&](Index i) { return std::abs(parts.col(i).dot(parts.col(set[next]))) < 1e-4; };
      const auto tied = std::stable_partition(waiting.begin(), waiting.end(), is_apart);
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

Indices members(const std::vector<Indices>& sets) {
  Indices all;
  for (const Indices& set : sets) all.insert(all.end(), set.begin(), set.end());
  std::ranges::sort(all);
  return all;
}

}  // namespace logsum
