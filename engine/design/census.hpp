// Counting choices and choice sets.
#pragma once

#include <map>
#include <vector>

#include "engine/design/design.hpp"
#include "kernels/packing.hpp"

namespace logsum {

struct Census {
  using Alternative = kernels::SlotCount;

  std::vector<Alternative> alternatives;              ///< Empty if they are unlabelled.
  std::map<std::vector<std::uint32_t>, double> sets;  ///< The weight of each set of available alternatives.
  double null_log_likelihood = 0;

  Census& operator+=(const Census& other);
};

Census take_census(const Design& design);

}  // namespace logsum
