// Nodes that lie where each person's posterior is. It is far narrower than the prior, so most plain draws are wasted.
#pragma once

#include <numeric>

#include "engine/mixing/held_tastes.hpp"
#include "kernels/draws.hpp"

namespace logsum {

struct Centring {
  /// With more variables than this, a shape would cost more than it saves.
  static constexpr std::size_t most_variables = kernels::most_shaped;

  std::vector<std::uint32_t> counts;  ///< Of each person's nodes.
  /// By person and class, as `make_nodes` takes them: the posterior's mean and spread. Empty for the prior's.
  std::vector<double> shapes;
  std::shared_ptr<const HeldTastes> held;
  /// Variables that the data says little about, as in `kernels::Lattice`. Pairs of nodes then cancel the noise that
  /// would swamp the slope of a deviation near 0.
  std::uint64_t mirrored = 0;

  [[nodiscard]] double mean_count() const {
    return std::accumulate(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size());
  }
};

/// Fits some people's shapes to their posteriors at `x`, starting from those that `centring` has.
void centre(const Setting& setting, const Population& population, const Vector& x,
            std::span<const std::uint32_t> people, Centring& centring);

/// By variable between people: the share of its variance that a person's observations remove, in the class where that
/// is least.
Vector information_in(const Centring& centring, std::size_t classes, std::size_t variables);

}  // namespace logsum
