// Signs that a mixed model cannot tell apart.
#pragma once

#include <vector>

#include "engine/design/design.hpp"

namespace logsum {

/// Changing the sign of the draw and of all these parameters leaves every index as it is.
struct Symmetry {
  std::size_t draw;
  std::vector<std::size_t> parameters;  ///< Ascending.
};

std::vector<Symmetry> find_symmetries(const Design& design);

}  // namespace logsum
