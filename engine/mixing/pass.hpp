// One evaluation of a mixture, cohort by cohort.
#pragma once

#include "engine/mixing/mixture.hpp"

namespace logsum {

class Mixture::Pass {
 public:
  /// `draws` is the number of plain ones for each person, which a centring overrules.
  Pass(const Mixture& owner, const Vector& x, Order order, std::size_t draws);

  [[nodiscard]] optimize::Evaluation evaluate(std::span<const Cohort> cohorts, double cost, bool keeps_people);

  /// By class and lane.
  double* utilities_of_membership(const Cohort& cohort, Workspace& workspace) const;
  /// To those of each class and lane.
  void add_log_likelihoods(const Cohort& cohort, Workspace& workspace, double* sums) const;

 private:
  struct Sums;
  class Visit;

  [[nodiscard]] ClassPoint at(std::size_t number) const;
  [[nodiscard]] optimize::Evaluation total_of(const Sums& sums) const;
  double condition(std::size_t person, std::size_t number, Workspace& workspace) const;

  const Mixture& owner_;
  Order order_;
  std::size_t draws_;
  std::size_t classes_;
  std::size_t size_;  ///< Of the parameters.
  std::vector<ChainRule> values_;
  std::vector<ChainRule> points_;
  std::vector<TasteDensity> densities_;
  std::shared_ptr<optimize::UnitTerms> by_person_;
};

}  // namespace logsum
