// Whether a change in the logsum can be put in money.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// Why not, unless the formulas' `money` is positive, and the same for all of a situation's alternatives, in every row
/// and class and under any draws.
std::optional<std::string> objection_to_surplus(const Design& design, const Vector& x);

}  // namespace logsum
