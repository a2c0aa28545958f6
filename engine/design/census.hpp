// Counting choices and choice sets.
#pragma once

#include <map>
#include <vector>

#include "engine/design/component.hpp"
#include "kernels/packing.hpp"

namespace logsum {

struct Census {
  using Alternative = kernels::SlotCount;

  /// With the first picks of a ranking as chosen. Empty if they are unlabelled.
  std::vector<Alternative> alternatives;
  std::map<std::vector<std::uint32_t>, double> sets;  ///< The weight of each set of available alternatives.
  std::vector<double> sizes;  ///< The weight of the picks that had so many alternatives to pick from.

  /// If every alternative had the same chance.
  [[nodiscard]] double null_log_likelihood() const;
  Census& operator+=(const Census& other);
};

/// Of a choice that has been observed.
Census take_census(const Component& component);

}  // namespace logsum
