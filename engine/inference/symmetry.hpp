// Signs that a mixed model cannot tell apart.
#pragma once

#include <vector>

#include "engine/design/design.hpp"

namespace logsum {

/// Changing the sign of the draw and of all these parameters leaves every index as it is.
struct Symmetry {
  std::size_t draw;
  std::vector<std::size_t> parameters;  ///< Ascending.
  bool is_of_one_class = false;         ///< Then the draw changes its sign in that class alone.
};

std::vector<Symmetry> find_symmetries(const Design& design);

}  // namespace logsum
