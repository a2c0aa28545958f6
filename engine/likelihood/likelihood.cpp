#include "engine/likelihood/likelihood.hpp"

#include <algorithm>
#include <bit>

#include "engine/mixing/mixture.hpp"

namespace logsum {

std::unique_ptr<Likelihood> make_likelihood(const Setting& setting) {
  return setting.design.is_mixed() ? std::make_unique<Mixture>(setting) : make_closed_form(setting);
}

optimize::Space make_space(const Likelihood& likelihood, const Vector& x) {
  const Coordinates& layout = likelihood.coordinates();
  optimize::Space space{.lower = Eigen::Map<const Vector>(layout.lower.data(), x.size()),
                        .upper = Eigen::Map<const Vector>(layout.upper.data(), x.size()),
                        .mass = likelihood.design().observations().total_weight,
                        .is_convex = layout.is_convex};
  const auto is_known = [](const Vector& scale) { return scale.array() > 0 && scale.array().isFinite(); };
  const auto scale_at = [&](const Vector& at) -> Vector {
    return (likelihood.sums_of_squares(at) / space.mass).cwiseSqrt();
  };
  space.scale = scale_at(x);
  if (!space.is_convex && !(is_known(space.scale) || space.lower.array() == space.upper.array()).all()) {
    // A parameter has no effect while one that multiplies it is 0, so look again with the zeros at typical sizes.
    const Vector typical = (x.array() == 0 && is_known(space.scale)).select(space.scale.cwiseInverse(), x);
    space.scale = is_known(space.scale).select(space.scale, scale_at(typical)).eval();
  }
  space.scale = is_known(space.scale).select(space.scale, 1.0).eval();
  if (!space.is_convex) space.rescale = [&likelihood](const Vector& at) { return make_space(likelihood, at).scale; };
  return space;
}

std::size_t leaves_for(double work, std::size_t sums) {
  constexpr double least_work = 3e5;
  constexpr double most_leaves = 256;
  const double affordable = work / std::max(least_work, 150 * static_cast<double>(sums));
  // Past sixteen, more parts only balance the load better, so their number grows more slowly than the work.
  const double leaves = std::min(affordable, std::sqrt(16 * affordable));
  return std::bit_floor(static_cast<std::size_t>(std::clamp(leaves, 1.0, most_leaves)));
}

}  // namespace logsum
