// A cheap stand-in for a likelihood, on which to see where many starts lead.
#pragma once

#include "engine/estimation/problem.hpp"

namespace logsum {

/// A sample of the data with few draws or, if the data is small, all of it.
class Screen {
 public:
  /// `known` is where a run on all the data has ended.
  Screen(const Problem& problem, const optimize::Point& known, std::uint64_t seed);

  /// Any number may run at once.
  [[nodiscard]] optimize::Outcome descend(const Vector& start) const;

  /// Whether two descents have found the same optimum.
  [[nodiscard]] bool agree(const optimize::Point& a, const optimize::Point& b) const {
    return std::abs(a.loss - b.loss) < resolution_;
  }
  /// Whether the candidate might beat its rival on all the data.
  [[nodiscard]] bool might_beat(const optimize::Point& candidate, const optimize::Point& rival) const {
    return !(candidate.loss >= rival.loss + doubt_);
  }
  [[nodiscard]] bool is_exact() const { return row_weight_ == 0; }

 private:
  const Problem& problem_;
  std::shared_ptr<const optimize::Batch> batch_;
  double row_weight_ = 0;     ///< What one sampled row stands for, which is the unit of the sample's noise.
  double resolution_ = 1e-4;  ///< Losses that are closer than this cannot be told apart.
  double doubt_ = 0;          ///< A lead that all the data might reverse.
};

}  // namespace logsum
