// Telling a scale from a coefficient, since a scale's t is against 1.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// The parameters of a factor that multiplies or divides whole utilities, that is 1 when they are, and that some rows
/// or utilities go without. And those that a family calls its scales.
std::vector<std::size_t> find_scales(const Design& design);

}  // namespace logsum
