#include "engine/search/holdout.hpp"

namespace logsum::searching {

Holdout::Holdout(const Candidates& candidates, double share)
    : candidates_(candidates),
      clusters_(candidates.units.clusters()),
      shares_(clusters_.deal({&share, 1}, 0, candidates.options.seed)),
      weights_(clusters_.weights([&](std::size_t cluster) { return 1 - shares_[cluster]; })) {}

Vector Holdout::log_likelihoods(const Trial& trial) const {
  const Units& units = candidates_.units;
  Vector sums = Vector::Zero(static_cast<Index>(clusters_.size()));
  for (std::size_t unit = 0; unit < units.size(); ++unit) {
    const double weight = candidates_.design.observations().weight_of(units.first_observation(unit));
    const std::uint32_t cluster = units.cluster(unit);
    if (weight > 0) sums[cluster] += weight / clusters_.copies(cluster) * trial.scores->log_likelihoods()[unit];
  }
  return sums;
}

Search::Holdout Holdout::compare(const Vector& base, const Trial& found) const {
  const Vector copies =
      Vector::NullaryExpr(base.size(), [&](Index cluster) { return shares_[cluster] * clusters_.copies(cluster); });
  const Vector own = log_likelihoods(found);
  const Vector deviations = (own - base).array() - copies.dot(own - base) / copies.sum();
  return {.unit = std::string(clusters_.name()),
          .clusters = clusters_.count(shares_),
          .observations = clusters_.count_observations(shares_),
          .parameters = found.selection.size(),
          .base_log_likelihood = copies.dot(base),
          .log_likelihood = copies.dot(own),
          .gain_std_err = std::sqrt(copies.dot(deviations.cwiseAbs2()))};
}

}  // namespace logsum::searching
