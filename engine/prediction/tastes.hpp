// Each person's mean tastes in a mixed model, given what was observed of them.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// A row for each person, in the data's order. Refuses a model without draws, and data that `is_observed` denies.
/// The likelihood is null if nothing is observed.
Table tabulate_tastes(const Design& design, const Likelihood* likelihood, const Vector& x);

}  // namespace logsum
