// From where the optimiser stopped to estimates with their errors, and the words for anything wrong with them.
#pragma once

#include "engine/estimation/refinement.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Fills in the verdict, the log likelihood, the estimates and their errors.
void conclude(const Problem& problem, Solution solution, Results& results);

}  // namespace logsum
