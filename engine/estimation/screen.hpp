// A cheap stand-in for a likelihood, on which to see where many starts lead.
#pragma once

#include "engine/estimation/problem.hpp"

namespace logsum {

/// A sample of the data with few draws or, if the data is small, all of it.
class Screen {
 public:
  /// `known` is where a run on all the data has ended.
  Screen(const Problem& problem, const optimize::Point& known, std::uint64_t seed);

  /// Any number may run at once. One that levels out far above the `rival` loss is given up.
  [[nodiscard]] optimize::Outcome descend(const Vector& start, double rival) const;
  /// Only until it levels out, with some parameters held still.
  [[nodiscard]] optimize::Outcome descend_holding(const Vector& start, const optimize::Indices& held) const;

  /// Whether two descents that have ended with these losses have found the same optimum.
  [[nodiscard]] bool agree(double a, double b) const { return std::abs(a - b) < resolution_; }
  /// Whether the candidate might beat its rival on all the data.
  [[nodiscard]] bool might_beat(double candidate, double rival) const { return !(candidate >= rival + doubt_); }
  [[nodiscard]] bool is_exact() const { return row_weight_ == 0; }

 private:
  const Problem& problem_;
  std::shared_ptr<const optimize::Batch> batch_;
  double row_weight_ = 0;     ///< What one sampled row stands for, which is the unit of the sample's noise.
  double resolution_ = 1e-4;  ///< Losses that are closer than this cannot be told apart.
  double doubt_ = 0;          ///< A lead that all the data might reverse.
};

}  // namespace logsum
