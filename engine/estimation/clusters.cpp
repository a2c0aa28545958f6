#include "engine/estimation/clusters.hpp"

#include <boost/random/poisson_distribution.hpp>
#include <random>

#include "engine/support/hash.hpp"

namespace logsum {

Clusters::Clusters(const Design& design) {
  const Observations& all = design.observations();
  const Grouping& groups = all.clusters.empty() ? all.people : all.clusters;
  name_ = groups.empty() ? "observations" : all.clusters.empty() ? "people" : "clusters";
  size_ = groups.empty() ? all.count : groups.size();
  by_observation_ = groups.empty() ? kernels::sequence(all.count) : groups_of(groups);

  const bool has_frequency_each = groups.empty() || (all.clusters.empty() && design.is_mixed());
  if (all.frequency.empty() || !has_frequency_each) return;
  copies_.resize(size_);
  for (std::size_t observation = 0; observation < all.count; ++observation)
    copies_[of(observation)] = all.frequency[observation];
}

std::array<double, 4> Clusters::power_sums(std::span<const double> by_cluster) const {
  std::array<double, 4> sums{};
  for (std::size_t cluster = 0; cluster < size_; ++cluster) {
    const double whole = by_cluster[cluster];
    const double each = copies_.empty() || whole == 0 ? whole : whole / copies_[cluster];
    sums[0] += whole;
    sums[1] += whole * each;
    sums[2] += whole * each * each;
    sums[3] += whole * each * each * each;
  }
  return sums;
}

std::vector<std::size_t> Clusters::deal(std::size_t folds, std::uint64_t seed) const {
  std::vector<std::size_t> fold_of(size_);
  const std::uint64_t stream = mix(seed, "folds");
  for (std::size_t cluster = 0; cluster < size_; ++cluster) {
    fold_of[cluster] = cluster % folds;
    std::swap(fold_of[cluster], fold_of[mix(stream, cluster) % (cluster + 1)]);
  }
  return fold_of;
}

kernels::Buffer<double> Clusters::resample(std::uint64_t seed) const {
  std::vector<double> times(size_);
  for (std::size_t draw = 0; copies_.empty() && draw < size_; ++draw)
    ++times[static_cast<std::size_t>(unit_fraction(mix(seed, draw)) * static_cast<double>(size_))];
  // There may be billions of copies, so the number drawn of each cluster's is taken from its Poisson limit.
  std::mt19937_64 generator(seed);
  for (std::size_t cluster = 0; cluster < copies_.size(); ++cluster) {
    if (const double copies = copies_[cluster]; copies > 0)
      times[cluster] = static_cast<double>(boost::random::poisson_distribution<std::int64_t>(copies)(generator)) / copies;
  }
  return weights([&](std::size_t cluster) { return times[cluster]; });
}

}  // namespace logsum
