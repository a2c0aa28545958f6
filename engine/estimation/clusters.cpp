#include "engine/estimation/clusters.hpp"

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/poisson_distribution.hpp>
#include <random>

#include "engine/support/hash.hpp"

namespace logsum {
namespace {

/// Of those that fall in the last of some parts.
double share_of_copies(double copies, std::span<const double> ends, std::uint64_t seed) {
  std::minstd_rand generator(seed);
  const std::int64_t all = std::max<std::int64_t>(1, std::llround(copies));
  std::int64_t left = all;
  std::int64_t dealt = 0;
  for (double start = 0; const double end : ends) {
    dealt = end < 1 ? boost::random::binomial_distribution<std::int64_t>(left, (end - start) / (1 - start))(generator)
                    : left;
    left -= dealt;
    start = end;
  }
  return static_cast<double>(dealt) / static_cast<double>(all);
}

}  // namespace

Clusters::Clusters(const Design& design) : observations_(design.observations()) {
  const Observations& all = observations_;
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

std::vector<double> Clusters::deal(std::span<const double> ends, std::size_t part, std::uint64_t seed) const {
  const std::uint64_t stream = mix(seed, "folds");
  std::vector<double> shares(size_);
  for (std::size_t cluster = 0; cluster < copies_.size(); ++cluster)
    shares[cluster] = share_of_copies(copies_[cluster], ends.first(part + 1), mix(stream, cluster));
  if (!copies_.empty()) return shares;

  const double start = part == 0 ? 0 : ends[part - 1];
  for (std::size_t cluster = 0; cluster < size_; ++cluster) {
    const double place = (static_cast<double>(cluster) + 0.5) / static_cast<double>(size_);
    shares[cluster] = place >= start && place < ends[part] ? 1 : 0;
    std::swap(shares[cluster], shares[mix(stream, cluster) % (cluster + 1)]);
  }
  return shares;
}

std::size_t Clusters::count(std::span<const double> shares) const {
  return std::llround(kernels::sum_of(size_, [&](std::size_t cluster) { return shares[cluster] * copies(cluster); }));
}

std::size_t Clusters::count_observations(std::span<const double> shares) const {
  const auto own = [&](std::size_t observation) {
    return shares[of(observation)] * observations_.frequency_of(observation);
  };
  return std::llround(kernels::sum_of(observations_.count, own));
}

kernels::Buffer<double> Clusters::resample(std::uint64_t seed) const {
  std::vector<double> times(size_);
  for (std::size_t draw = 0; copies_.empty() && draw < size_; ++draw)
    ++times[static_cast<std::size_t>(unit_fraction(mix(seed, draw)) * static_cast<double>(size_))];
  // There may be billions of copies, so the number drawn of each cluster's is taken from its Poisson limit.
  std::mt19937_64 generator(seed);
  for (std::size_t cluster = 0; cluster < copies_.size(); ++cluster) {
    if (const double copies = copies_[cluster]; copies > 0)
      times[cluster] =
          static_cast<double>(boost::random::poisson_distribution<std::int64_t>(copies)(generator)) / copies;
  }
  return weights([&](std::size_t cluster) { return times[cluster]; });
}

}  // namespace logsum
