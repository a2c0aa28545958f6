// Signs that a mixed model cannot tell apart.
#pragma once

#include <vector>

#include "engine/design/design.hpp"
#include "engine/optimize/finite_sum.hpp"

namespace logsum {

/// Changing the sign of the draw and of all these parameters leaves every index as it is.
struct Symmetry {
  std::size_t draw;
  std::vector<std::size_t> parameters;  ///< Ascending.
  bool is_of_one_class = false;         ///< Then the draw changes its sign in that class alone.

  /// Changes those signs if the first that is not 0 is negative and the bounds allow it. Returns whether it did.
  bool make_positive(optimize::Vector& x, const optimize::Space& space) const;
};

std::vector<Symmetry> find_symmetries(const Design& design);

}  // namespace logsum
