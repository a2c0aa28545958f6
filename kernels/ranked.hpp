// Rankings: each pick is a logit among the alternatives not yet picked.
#pragma once

#include "kernels/logit.hpp"

namespace logsum::kernels {

/// A block's marks are ranks from 1, with 0 for an alternative that is not ranked, or this for the worst.
inline constexpr double worst_mark = -1;

/// The picks that count. Those before `first` only take their alternatives out of the set.
struct Stages {
  std::size_t first = 1;
  std::size_t last = 0;
  bool has_worst = false;  ///< A last pick among those that are not ranked, with the utilities negated.
};

/// As `logit`, but without probabilities or a logsum.
Losses ranked_logit(const LossRequest& request, Stages stages, Arena& arena, HalfMatrix& hessian);

}  // namespace logsum::kernels
