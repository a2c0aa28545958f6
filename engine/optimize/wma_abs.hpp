// Window Moving Average - Adaptive Batch Size: Algorithm 2 of Lederrey, Lurkin, Hillel and Bierlaire (STRC 2019).
#pragma once

#include <cmath>
#include <deque>

#include "engine/optimize/settings.hpp"

namespace logsum::optimize {

class WmaAbsRule {
 public:
  WmaAbsRule(WmaAbs parameters, double size) : parameters_(parameters), size_(size) {}

  /// Takes an iteration's loss, which must be on the same scale for every batch size, and returns the next size.
  double next_size(double loss);

  /// The relative fall of the moving average at the last loss: negative for a rise, NaN at the first.
  [[nodiscard]] double improvement() const { return improvement_; }

 private:
  WmaAbs parameters_;
  double size_;
  std::deque<double> window_;
  double average_ = NAN;
  double improvement_ = NAN;
  std::size_t low_count_ = 0;
};

}  // namespace logsum::optimize
