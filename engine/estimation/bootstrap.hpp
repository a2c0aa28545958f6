// Errors and intervals from fits to samples of the clusters.
#pragma once

#include "engine/estimation/refit.hpp"

namespace logsum {

/// Refuses a number of replicates that can give no error.
void check_replicates(std::size_t replicates);

/// Adds the errors and intervals of the parameters and the derived values, and a note on any replicates that failed.
void bootstrap(const Refitter& refitter, const Options& options, Results& results);

}  // namespace logsum
