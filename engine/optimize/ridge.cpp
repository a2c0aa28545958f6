#include "engine/optimize/ridge.hpp"

#include <algorithm>

namespace logsum::optimize {
namespace {

/// Those whose change is at least `least`, and at least half the largest.
Indices leaders(const Eigen::ArrayXd& change, double least) {
  const double bar = std::max(least, change.maxCoeff() / 2);
  Indices found;
  for (Index k = 0; k < change.size(); ++k) {
    if (change[k] >= bar) found.push_back(k);
  }
  return found;
}

}  // namespace

Slide find_slide(const Vector& scale_at_start, const Vector& scale, double least_factor) {
  const Eigen::ArrayXd swelling = scale.cwiseQuotient(scale_at_start).array().log();
  const double least = std::log(least_factor);
  return {.growing = leaders(-swelling, least), .vanishing = leaders(swelling, least)};
}

}  // namespace logsum::optimize
