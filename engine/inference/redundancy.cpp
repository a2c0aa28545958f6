#include "engine/inference/redundancy.hpp"

#include <algorithm>

#include "engine/support/hash.hpp"

namespace logsum {
namespace {

/// A point near `x` at which no parameter is 0, at a bound, or equal to another.
Vector in_general_position(const Likelihood& likelihood, const Vector& x) {
  const optimize::Space space = make_space(likelihood, x);
  const double size = 0.5 / std::sqrt(static_cast<double>(x.size()));
  return space.clamp(Vector::NullaryExpr(x.size(), [&](Index k) {
    const double fraction = 0.3 + 0.4 * unit_fraction(mix(0, k));
    const double stride = std::min(size / space.scale[k], space.upper[k] - space.lower[k]) * fraction;
    const bool has_room_above = space.upper[k] - x[k] >= x[k] - space.lower[k];
    return has_room_above ? x[k] + stride : x[k] - stride;
  }));
}

}  // namespace

std::optional<Curvature> information_at(const Likelihood& likelihood, const Vector& x, const Indices& parameters) {
  const optimize::Space space = make_space(likelihood, x);
  const Matrix information = space.is_convex ? likelihood.whole()->evaluate(x, Order::hessian).hessian
                                             : likelihood.score_products({{}, x}, false);
  if (information.size() == 0 || !information.allFinite()) return std::nullopt;
  return Curvature(information, parameters, space.curvature().cwiseSqrt(), likelihood.interrupt());
}

Redundancy find_redundancy(const Likelihood& likelihood, std::span<const Vector> centres, const Indices& parameters) {
  std::optional<Redundancy> least;
  for (const Vector& centre : centres) {
    const auto information = information_at(likelihood, in_general_position(likelihood, centre), parameters);
    if (!information || (least && least->count <= information->flat_count())) continue;
    least = {information->flat_sets(), information->flat_count()};
    if (least->count == 0) break;
  }
  return least.value_or(Redundancy{});
}

}  // namespace logsum
