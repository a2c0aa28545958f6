// The best model of each size below the one that was found.
#pragma once

#include "engine/search/trial.hpp"

namespace logsum::searching {

struct Removal {
  std::size_t term;  ///< Its position in the trial's selection.
  double loss;       ///< At the optimum without it, and without those before it. NaN if there is none.
};

/// Takes out the added term that the fit misses least, again and again until none is left. It moves the trial's fit.
std::vector<Removal> remove_in_turn(const Candidates& candidates, Trial& trial);

}  // namespace logsum::searching
