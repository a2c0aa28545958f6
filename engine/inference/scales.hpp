// Telling a scale from a coefficient, since a scale's t is against 1.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// The parameters of each of these, if it is 1 when they are: a nest's λ, what a family calls its scale, and a factor
/// that multiplies or divides whole utilities, and that some rows or utilities go without.
std::vector<std::size_t> find_scales(const Design& design);

}  // namespace logsum
