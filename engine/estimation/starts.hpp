// Running the optimiser from as many starts as a model needs.
#pragma once

#include "engine/estimation/problem.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Returns the run with the highest likelihood, and fills in the results' effort, trace, starts and optima.
optimize::Outcome find_best_optimum(const Problem& problem, const Options& options, Results& results);

}  // namespace logsum
