// Whether the point where the optimiser stopped is an identified optimum and, if not, whose fault that is.
#pragma once

#include "engine/inference/redundancy.hpp"
#include "engine/mixing/noise.hpp"

namespace logsum {

/// Parameters that can move together at the estimates and leave the likelihood as it is, though not at all values.
struct LocalFlat {
  Indices parameters;
  Indices causes;  ///< Parameters at a bound, each of which ends the flatness if it is moved inside.
};

struct Diagnosis {
  optimize::Point point;  ///< Perhaps a little further on.
  Curvature curvature;
  Matrix score_products;  ///< Within clusters, at that point.
  Indices at_bound;
  Redundancy redundancy;
  std::vector<LocalFlat> local_flats;
  std::vector<Indices> artefacts;  ///< Sets of parameters that only the noise of the draws tells apart.
  Indices infinite;                ///< Parameters whose likelihood rises for ever.
  bool is_at_rest = true;          ///< Whether Newton's steps have died away, as they do at an optimum.
  double passes = 0;

  /// Whether it is the top of the likelihood, flat or not.
  [[nodiscard]] bool is_maximum() const { return is_at_rest && !curvature.curves_down(); }
  [[nodiscard]] bool is_healthy() const {
    return is_maximum() && curvature.flat_count() + redundancy.count == 0 && artefacts.empty();
  }
};

/// `space` is that around `start`. A healthy model costs no pass over the data beyond those for its errors.
/// `artefacts` are those that are known already.
Diagnosis diagnose(const Likelihood& likelihood, const optimize::Space& space, const Vector& start,
                   optimize::Point point, const std::optional<Noise>& noise, std::vector<Indices> artefacts);

}  // namespace logsum
