// Ridges: valleys of the loss that run to infinity in the variables while the terms stay finite.
//
// In b * (cost + w * time), a run on the wrong side of b = 0 slides towards it while w runs off and b * w stays put.
// Each variable's scale is its partner's size, so the slide shows as one scale that swells and another that shrinks.
#pragma once

#include "engine/optimize/algebra.hpp"

namespace logsum::optimize {

struct Slide {
  Indices growing;    ///< Variables on their way to infinity,
  Indices vanishing;  ///< and their partners, on the way to 0.

  explicit operator bool() const { return !growing.empty() && !vanishing.empty(); }

  /// The point with the same products on the other side of the ridge's end.
  [[nodiscard]] Vector mirror(Vector x) const {
    x(growing) *= -1;
    x(vanishing) *= -1;
    return x;
  }
};

/// The variables whose scales have changed the most since the start, if that is by `least_factor` or more.
Slide find_slide(const Vector& scale_at_start, const Vector& scale, double least_factor);

}  // namespace logsum::optimize
