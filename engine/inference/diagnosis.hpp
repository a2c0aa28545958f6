// Whether the point where the optimiser stopped is an identified optimum and, if not, whose fault that is.
#pragma once

#include "engine/inference/curvature.hpp"
#include "engine/likelihood/likelihood.hpp"
#include "engine/optimize/objective.hpp"

namespace logsum {

struct Diagnosis {
  optimize::Point point;  ///< Perhaps a little further on.
  Curvature curvature;
  Indices at_bound;
  std::vector<Indices>
      not_identified;  ///< Sets of parameters that can move together and leave the likelihood as it is.
  Indices infinite;    ///< Parameters whose likelihood rises for ever.
  double simulation_error = NAN;
  double passes = 0;

  [[nodiscard]] bool is_healthy() const { return curvature.flat_count() == 0 && !curvature.curves_down(); }
};

/// A healthy model costs no pass over the data, but for the one that measures a mixed model's simulation error.
Diagnosis diagnose(const Likelihood& likelihood, const optimize::Space& space, optimize::Point point);

}  // namespace logsum
