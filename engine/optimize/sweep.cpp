#include "engine/optimize/sweep.hpp"

namespace logsum::optimize {
namespace {

void add(Evaluation& sum, const Evaluation& term, double factor) {
  sum.loss += factor * term.loss;
  sum.gradient += factor * term.gradient;
  sum.hessian += factor * term.hessian;
}

/// Slides a quadratic's point of expansion along `step`.
void slide(Evaluation& quadratic, const Vector& step) {
  const Vector change = quadratic.hessian * step;
  quadratic.loss += step.dot(quadratic.gradient + change / 2);
  quadratic.gradient += change;
}

}  // namespace

Sweep::Sweep(std::vector<std::shared_ptr<const Batch>> parts, const Point& opening, double opening_share)
    : parts_(std::move(parts)),
      origin_(opening.x),
      opening_(opening),
      opening_share_(opening_share),
      quadratics_(parts_.size()),
      sum_{0, Vector::Zero(origin_.size()), Matrix::Zero(origin_.size(), origin_.size())} {}

Evaluation Sweep::evaluate(const Vector& x, Order /*order*/) const {
  const std::size_t part = refreshed_ % parts_.size();
  Evaluation fresh = parts_[part]->evaluate(x, Order::hessian);
  if (!fresh.has(Order::hessian)) return {};
  slide(fresh, origin_ - x);
  add(sum_, fresh, 1);
  if (refreshed_++ >= parts_.size()) add(sum_, quadratics_[part], -1);
  quadratics_[part] = std::move(fresh);

  Evaluation total = sum_;
  if (const double seen = share() * static_cast<double>(refreshed_); seen < 1) {
    // The opening sample counts for the data that it holds, and gives way as the parts come in.
    const double weight = opening_share_ * (1 - seen);
    add(total, sum_, 1 / (seen + weight) - 1);
    add(total, opening_, weight / (seen + weight));
  }
  slide(total, x - origin_);
  return total;
}

}  // namespace logsum::optimize
