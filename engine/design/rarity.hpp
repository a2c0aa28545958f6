// Finding the situations that a small sample must not miss.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// Some situations that stand for all of them.
struct RarityPool {
  kernels::Buffer<std::uint32_t> positions;  ///< In the packing, ascending.
  kernels::Buffer<double> weights;           ///< How many situations each stands for.
  /// 1 / (situations with the same choice) plus, for each term that is not zero, 1 / (situations where it is not zero
  /// and its alternative is likewise chosen or not), times the weights.
  kernels::Buffer<double> scores;
};

/// A pool of about `wanted` situations in whole blocks, which favours blocks with rare columns; or of all.
RarityPool find_rarity(const Component& component, std::size_t wanted);

/// The scores of all situations, added up over the components.
kernels::Buffer<double> rarity_by_observation(const Design& design);

}  // namespace logsum
