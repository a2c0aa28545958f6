// The clusters that the first rounds of a search do not see.
#pragma once

#include "engine/search.hpp"
#include "engine/search/trial.hpp"

namespace logsum::searching {

class Holdout {
 public:
  Holdout(const Candidates& candidates, double share);

  [[nodiscard]] bool empty() const { return clusters_.count(shares_) == 0; }
  /// By observation: those that leave it out.
  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  /// Of each cluster, in the holdout or not, and of one of its copies.
  [[nodiscard]] Vector log_likelihoods(const Trial& trial) const;
  /// `base` is those of the base model.
  [[nodiscard]] Search::Holdout compare(const Vector& base, const Trial& found) const;

 private:
  const Candidates& candidates_;
  const Clusters& clusters_;
  std::vector<double> shares_;  ///< How much of each cluster it has.
  kernels::Buffer<double> weights_;
};

}  // namespace logsum::searching
