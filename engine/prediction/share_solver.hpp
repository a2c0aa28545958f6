// Solving for the parameters that give some alternatives their shares.
#pragma once

#include "engine/optimize/algebra.hpp"
#include "engine/prediction/applied.hpp"

namespace logsum {

struct ShareEquations {
  optimize::Indices alternatives;
  Vector shares;  ///< One for each of those.
  optimize::Indices parameters;
};

struct ShareSolution {
  Vector x;
  Vector before;  ///< The alternatives' shares at the start,
  Vector after;   ///< and at the end.
  bool is_met = false;
};

/// Within the parameters' bounds. Where the shares cannot be met, it ends as near as it came.
ShareSolution solve_shares(const Applied& applied, const Setting& setting, const ShareEquations& equations);

}  // namespace logsum
