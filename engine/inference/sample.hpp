#pragma once

#include "engine/design/design.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Fills in what does not depend on the estimates: the counts, and the log likelihoods to measure the fit against.
void describe_sample(const Design& design, Results& results);

/// With the same chance for every alternative and every level. NaN if an outcome has neither.
double null_log_likelihood(const Design& design);

}  // namespace logsum
