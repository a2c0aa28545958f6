// Means, deviations, quantiles and correlations of tastes, over the draws and classes.
#pragma once

#include "engine/inference/classes.hpp"

namespace logsum {

/// Each definition that varies between people, each other such coefficient by the name of its column, and each draw.
std::vector<Design::Function> tastes_of(const Design& design);

class TasteStatistics {
 public:
  /// `scale` is the parameters', as in `optimize::Space`.
  TasteStatistics(const Design& design, const ClassShares& shares, Vector x, Vector scale)
      : design_(design), shares_(shares), x_(std::move(x)), scale_(std::move(scale)) {}

  /// The expression with each statistic replaced by a linear function of the parameters, which has its value and its
  /// gradient at the estimates.
  NodeId linearise(Graph& graph, NodeId root, std::size_t nodes = 1 << 14) const;

  [[nodiscard]] std::vector<double> quantiles(const Graph& graph, NodeId taste,
                                              std::span<const double> probabilities) const;

 private:
  class Sample;

  const Design& design_;
  const ClassShares& shares_;
  Vector x_;
  Vector scale_;
};

}  // namespace logsum
