// Anderson's acceleration of a fixed-point iteration, x ← x + step(x).
#pragma once

#include <deque>

#include "engine/optimize/algebra.hpp"

namespace logsum::optimize {

class Anderson {
 public:
  /// The next point: the mix of the last few plain ones whose steps come nearest to cancelling.
  Vector next(const Vector& x, const Vector& step) {
    history_.emplace_back(x + step, step);
    if (history_.size() > memory) history_.pop_front();
    const Index count = std::ssize(history_) - 1;
    if (count == 0) return x + step;
    Matrix points(x.size(), count);
    Matrix steps(x.size(), count);
    for (Index k = 0; k < count; ++k) {
      points.col(k) = history_[k + 1].first - history_[k].first;
      steps.col(k) = history_[k + 1].second - history_[k].second;
    }
    return x + step - points * least_squares(steps, step);
  }

  void forget() { history_.clear(); }

 private:
  static constexpr std::size_t memory = 12;

  std::deque<std::pair<Vector, Vector>> history_;
};

}  // namespace logsum::optimize
