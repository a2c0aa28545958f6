// Summing scores within clusters, a few clusters at a time, so that memory does not grow with their number.
#pragma once

#include "kernels/parallel.hpp"
#include "kernels/products.hpp"

namespace logsum {

inline constexpr std::size_t cluster_lanes = 64;

/// Σ weight × s sᵀ over clusters. `add_scores(first, end, scores, weights)` adds coordinate c of cluster `first` + i
/// to `scores[c * cluster_lanes + i]`, and may change `weights[i]` from 1.
template <class AddScores>
kernels::HalfMatrix cluster_products(std::size_t clusters, std::size_t coordinates, std::size_t leaves,
                                     const AddScores& add_scores) {
  return kernels::reduce(
      clusters, leaves, [&] { return kernels::HalfMatrix(coordinates); },
      [&](std::size_t begin, std::size_t end, kernels::HalfMatrix& products) {
        kernels::Arena arena;
        for (; begin < end; begin += cluster_lanes) {
          arena.clear();
          double* scores = arena.filled(coordinates * cluster_lanes, 0.0);
          double* weights = arena.filled(cluster_lanes, 1.0);
          add_scores(begin, std::min(end, begin + cluster_lanes), scores, weights);
          auto* columns = arena.allocate<kernels::Column>(coordinates);
          for (std::size_t coordinate = 0; coordinate < coordinates; ++coordinate)
            columns[coordinate] = {scores + coordinate * cluster_lanes, coordinate};
          kernels::add_cross_product({columns, coordinates}, weights, cluster_lanes, products);
        }
      });
}

}  // namespace logsum
