// The slope of each unit's log likelihood in any term, at one point.
//
// A term's score is its parent's in the units of its segment, and 0 in the others. So the parents' scores are enough to
// test every candidate, in any family. A condition that varies within a unit needs scores of its own.
#pragma once

#include "engine/search/fit.hpp"

namespace logsum::searching {

class Scores {
 public:
  /// The fit is at the selection's optimum.
  Scores(const Candidates& candidates, const Fit& fit, const Selection& selection);

  /// A source is a parent, alone or under one of the inner conditions, which count from 1.
  [[nodiscard]] static std::size_t source(const Candidates& candidates, std::size_t parent, std::size_t inner) {
    return inner * candidates.parents.size() + parent;
  }
  [[nodiscard]] std::size_t sources() const { return source(candidates_, 0, candidates_.inner_conditions.size() + 1); }
  [[nodiscard]] std::size_t source_of(const Term& term) const;

  // These are by unit, with zeros for padding.
  /// Times the weights.
  [[nodiscard]] const double* of(std::size_t source) const { return &scores_[source * stride_]; }
  /// What makes a product of two such scores have its weight once. It is 0 without weight.
  [[nodiscard]] const double* inverse_weights() const { return inverse_weights_.data(); }
  /// Without weights, so also of the units that the fit leaves out.
  [[nodiscard]] std::span<const double> log_likelihoods() const { return log_likelihoods_; }

  /// Σ weight × s sᵀ over the units, which estimates the Hessian of the loss in these terms.
  [[nodiscard]] Matrix information(std::span<const Term> terms) const;
  /// Writes the term's score in each cluster.
  void sum_by_cluster(const Term& term, std::span<double> sums) const;

 private:
  void gather(const Fit& fit, const std::vector<Term>& terms, bool with_losses);
  void gather_inner(const Fit& fit, const Selection& selection);

  const Candidates& candidates_;
  const Units& units_;
  std::size_t stride_;
  kernels::Buffer<double> scores_;
  std::vector<double> weights_;
  std::vector<double> inverse_weights_;
  std::vector<double> log_likelihoods_;
};

}  // namespace logsum::searching
