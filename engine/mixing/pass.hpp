// One evaluation of a mixture, cohort by cohort.
#pragma once

#include "engine/mixing/centring.hpp"
#include "engine/mixing/mixture.hpp"
#include "kernels/products.hpp"

namespace logsum {

/// Each class has derivatives in its own coordinates. What joins the classes is by parameter.
struct MixtureSums {
  std::vector<kernels::Sums> by_class;
  kernels::HalfMatrix across;

  MixtureSums& operator+=(const MixtureSums& other) {
    for (std::size_t number = 0; number < by_class.size(); ++number) by_class[number] += other.by_class[number];
    across += other.across;
    return *this;
  }
};

class Mixture::Pass {
 public:
  Pass(const Mixture& owner, const Vector& x, Order order, std::size_t draws)
      : owner_(owner), order_(order), draws_(draws), classes_(owner.design().classes()), size_(x.size()) {
    const Centring* centring = owner.population_.simulation().centring.get();
    for (std::size_t number = 0; number < classes_; ++number) {
      values_.emplace_back(owner.layout(), x, Order::value, number);
      points_.emplace_back(owner.layout(), x, order, number);
      if (centring != nullptr && centring->held) densities_.emplace_back(*centring->held, values_.back());
    }
  }

  [[nodiscard]] optimize::Evaluation evaluate(std::span<const Cohort> cohorts, double cost, bool keeps_people) {
    if (!std::ranges::all_of(points_, &ChainRule::is_defined)) return {};
    if (keeps_people)
      by_person_ = std::make_shared<optimize::UnitTerms>(optimize::UnitTerms{
          kernels::Buffer<double>(owner_.units()), kernels::Buffer<double>(owner_.units() * size_)});
    const std::size_t count = owner_.layout().count;
    const bool joins_classes = classes_ > 1 && order_ == Order::hessian;
    const auto nothing = [&] {
      MixtureSums sums{{}, kernels::HalfMatrix(joins_classes ? size_ : 0)};
      while (sums.by_class.size() < classes_) sums.by_class.emplace_back(count, order_);
      return sums;
    };
    const MixtureSums sums =
        kernels::reduce(cohorts.size(), leaves_for(cost, count * (order_ == Order::hessian ? count : 1)), nothing,
                        [&](std::size_t begin, std::size_t end, MixtureSums& sum) {
                          for (Workspace& workspace = owner_.workspaces_.local(); begin < end; ++begin)
                            add(cohorts[begin], workspace, sum);
                        });

    optimize::Evaluation total = points_[0].evaluation(sums.by_class[0]);
    for (std::size_t number = 1; number < classes_; ++number) {
      const optimize::Evaluation own = points_[number].evaluation(sums.by_class[number]);
      total.loss += own.loss;
      total.gradient += own.gradient;
      total.hessian += own.hessian;
    }
    if (joins_classes) {
      Matrix across(size_, size_);
      sums.across.write_sum(across.data());
      total.hessian += across;
    }
    if (total.has(order_)) total.by_unit = std::move(by_person_);
    return total;
  }

  /// By class and lane.
  double* utilities_of_membership(const Cohort& cohort, Workspace& workspace) const {
    double* utilities = workspace.arena.filled(classes_ * cohort.lanes, 0.0);
    for (std::size_t number = 0; cohort.membership && number < classes_; ++number)
      cohort.membership->add_log_likelihoods(values_[number], workspace.frame, utilities + number * cohort.lanes);
    return utilities;
  }

  /// To those of each class and lane.
  void add_log_likelihoods(const Cohort& cohort, Workspace& workspace, double* sums) const {
    for (std::size_t number = 0; number < classes_; ++number, sums += cohort.lanes) {
      for (const CohortBlocks& blocks : cohort.components)
        blocks.add_log_likelihoods(values_[number], workspace.frame, sums);
      for (std::size_t lane = 0; owner_.design().has_draws() && lane < cohort.people.size(); ++lane)
        sums[lane] += condition(cohort.people[lane], number, workspace);
    }
  }

 private:
  [[nodiscard]] ClassPoint at(std::size_t number) const {
    return {values_[number], points_[number], densities_.empty() ? nullptr : &densities_[number],
            owner_.sums_by_taste_};
  }

  double condition(std::size_t person, std::size_t number, Workspace& workspace) const {
    owner_.check_interrupt();
    workspace.person.take_up_in(number, person, draws_);
    if (owner_.remembered_.empty()) return workspace.person.condition(at(number));
    const std::size_t count = (owner_.first_remembered_[person + 1] - owner_.first_remembered_[person]) / classes_;
    const float* remembered = &owner_.remembered_[owner_.first_remembered_[person] + number * count];
    double* known = workspace.arena.allocate(count);
    std::copy_n(remembered, count, known);
    return workspace.person.condition(at(number), known);
  }

  void add(const Cohort& cohort, Workspace& workspace, MixtureSums& sums) const {
    owner_.check_interrupt();
    kernels::Arena& arena = workspace.arena;
    arena.clear();
    const std::size_t lanes = cohort.lanes;
    double* log_likelihoods = arena.filled(lanes, 0.0);
    kernels::ColumnSum scores(size_, size_, lanes, arena);
    if (cohort.membership || order_ == Order::value) {
      double* prior = utilities_of_membership(cohort, workspace);
      double* posterior = arena.copy(std::span(prior, classes_ * lanes)).data();
      add_log_likelihoods(cohort, workspace, posterior);
      double* log_totals = arena.allocate(lanes);
      kernels::normalise_rows(posterior, classes_, lanes, log_likelihoods);
      kernels::normalise_rows(prior, classes_, lanes, log_totals);
      kernels::add_to(log_likelihoods, log_totals, -1, lanes);
      if (order_ != Order::value && classes_ > 1) {
        differentiate_average(cohort, posterior, 1, workspace, sums, scores);
        differentiate_average(cohort, prior, -1, workspace, sums, scores);
      }
    }
    if (order_ != Order::value && classes_ == 1) {
      // A single class needs no first pass to weigh it.
      const auto own =
          differentiate_class(cohort, 0, cohort.weights, true, workspace, sums.by_class[0], log_likelihoods);
      if (by_person_) points_[0].add_gradients(own, scores, arena);
    }
    for (std::size_t lane = 0; lane < cohort.people.size(); ++lane)
      sums.by_class[0].loss -= cohort.weights[lane] * log_likelihoods[lane];
    if (by_person_) keep(cohort, log_likelihoods, scores.columns());
  }

  /// Of the sum over classes that has these shares: the likelihood's numerator with a `sign` of 1, or its denominator.
  void differentiate_average(const Cohort& cohort, const double* shares, double sign, Workspace& workspace,
                             MixtureSums& sums, kernels::ColumnSum& scores) const {
    kernels::Arena& arena = workspace.arena;
    const std::size_t lanes = cohort.lanes;
    const double* weights = kernels::scaled(cohort.weights, sign, lanes, arena);
    kernels::ColumnSum mean(size_, size_, lanes, arena);
    for (std::size_t number = 0; number < classes_; ++number, shares += lanes) {
      const double* both = kernels::multiply(weights, shares, lanes, arena);
      const auto by_coordinate =
          differentiate_class(cohort, number, both, sign > 0, workspace, sums.by_class[number], nullptr);
      kernels::ColumnSum own(size_, size_, lanes, arena);
      points_[number].add_gradients(by_coordinate, own, arena);
      mean.add(own.columns(), shares);
      if (order_ == Order::hessian)
        kernels::add_cross_product(own.columns(), kernels::scaled(both, -1, lanes, arena), lanes, sums.across);
    }
    if (order_ == Order::hessian) kernels::add_cross_product(mean.columns(), weights, lanes, sums.across);
    if (by_person_) scores.add_scaled(mean.columns(), sign);
  }

  /// Adds the weighted derivatives of the class's utility, with or without its likelihood, and returns each person's
  /// gradient. With draws it can give their `log_likelihoods` too.
  kernels::Columns differentiate_class(const Cohort& cohort, std::size_t number, const double* weights,
                                       bool with_likelihood, Workspace& workspace, kernels::Sums& sums,
                                       double* log_likelihoods) const {
    const std::size_t count = owner_.layout().count;
    kernels::ColumnSum scores(count, count, cohort.lanes, workspace.arena);
    const auto add_blocks = [&](const CohortBlocks& blocks) {
      if (!blocks.differentiate(points_[number], weights, cohort.lanes, workspace.frame, scores, sums.hessian))
        sums.loss = NAN;
    };
    if (classes_ > 1) add_blocks(cohort.membership.value());
    if (with_likelihood) std::ranges::for_each(cohort.components, add_blocks);
    for (std::size_t lane = 0; with_likelihood && owner_.design().has_draws() && lane < cohort.people.size(); ++lane) {
      const bool is_unlikely = log_likelihoods == nullptr && weights[lane] <= 1e-10 * cohort.weights[lane];
      if (is_unlikely) continue;
      const double own = condition(cohort.people[lane], number, workspace);
      if (log_likelihoods != nullptr) log_likelihoods[lane] = own;
      const auto gradient = std::isfinite(own) ? workspace.person.differentiate(at(number), weights[lane], sums.hessian)
                                               : std::span<const double>();
      if (gradient.empty()) sums.loss = NAN;
      for (std::size_t coordinate = 0; coordinate < gradient.size(); ++coordinate) {
        if (gradient[coordinate] == 0) continue;
        const auto [values, is_new] = scores.target(coordinate);
        if (is_new) std::fill_n(values, cohort.lanes, 0.0);
        values[lane] += gradient[coordinate];
      }
    }
    kernels::add_dot_products(scores.columns(), weights, cohort.lanes, sums.gradient.data());
    return scores.columns();
  }

  void keep(const Cohort& cohort, const double* log_likelihoods, kernels::Columns scores) const {
    for (std::size_t lane = 0; const std::uint32_t person : cohort.people) {
      by_person_->losses[person] = -log_likelihoods[lane];
      double* gradient = by_person_->gradients.data() + person * size_;
      std::fill_n(gradient, size_, 0.0);
      for (const kernels::Column& column : scores) gradient[column.coordinate] = column.values[lane];
      ++lane;
    }
  }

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
