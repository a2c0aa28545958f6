// From where the optimiser stopped to estimates with their errors, and the words for anything wrong with them.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/optimize/minimize.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Fills in the verdict, the log likelihood, the estimates and their errors. `signs` are those of the draws.
void conclude(const Likelihood& likelihood, const optimize::Space& space, optimize::Outcome outcome,
              std::vector<double> signs, Results& results);

}  // namespace logsum
