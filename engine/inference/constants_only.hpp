#pragma once

#include "engine/design/census.hpp"

namespace logsum {

/// The best log likelihood of a logit with a constant for each alternative and the same choice sets. NaN for
/// unlabelled alternatives.
double constants_only_log_likelihood(const Census& census);

}  // namespace logsum
