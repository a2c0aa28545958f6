#include "engine/mixing/pass.hpp"

#include "engine/mixing/centring.hpp"
#include "kernels/products.hpp"

namespace logsum {

/// Each class has derivatives in its own coordinates. The products of gradients that join classes, or a cohort's nodes,
/// are by parameter.
struct Mixture::Pass::Sums {
  std::vector<kernels::Sums> by_class;
  kernels::HalfMatrix across;

  Sums& operator+=(const Sums& other) {
    for (std::size_t number = 0; number < by_class.size(); ++number) by_class[number] += other.by_class[number];
    across += other.across;
    return *this;
  }
};

/// Adds one cohort to the sums.
class Mixture::Pass::Visit {
 public:
  Visit(const Pass& pass, const Cohort& cohort, Workspace& workspace, Sums& sums)
      : pass_(pass),
        cohort_(cohort),
        lanes_(cohort.lanes),
        workspace_(workspace),
        arena_(workspace.arena),
        sums_(sums),
        log_likelihoods_(arena_.filled(lanes_, 0.0)),
        scores_(pass.size_, pass.size_, lanes_, arena_) {}

  void run() {
    if (cohort_.membership || pass_.order_ == Order::value) weigh_classes();
    if (pass_.order_ != Order::value && pass_.classes_ == 1) {
      // A single class needs no first pass to weigh it.
      kernels::ColumnSum own = no_scores();
      differentiate_likelihood(0, cohort_.weights, own, log_likelihoods_);
      add_gradient(0, own, cohort_.weights);
      if (pass_.by_person_) pass_.points_[0].add_gradients(own.columns(), scores_, arena_);
    }
    for (std::size_t lane = 0; lane < cohort_.people.size(); ++lane)
      sums_.by_class[0].loss -= cohort_.weights[lane] * log_likelihoods_[lane];
    if (pass_.by_person_) keep_people(*pass_.by_person_);
  }

 private:
  /// Below this share in a person's likelihood, a class is not worth a pass over their nodes.
  static constexpr double least_posterior = 1e-10;

  kernels::ColumnSum no_scores() {
    const std::size_t count = pass_.owner_.layout().count;
    return {count, count, lanes_, arena_};
  }

  void add_gradient(std::size_t number, const kernels::ColumnSum& scores, const double* weights) {
    kernels::add_dot_products(scores.columns(), weights, lanes_, sums_.by_class[number].gradient.data());
  }

  void require(bool has_value) {
    if (!has_value) sums_.by_class[0].loss = NAN;
  }

  void weigh_classes() {
    const std::size_t classes = pass_.classes_;
    double* prior = pass_.utilities_of_membership(cohort_, workspace_);
    double* posterior = arena_.copy(std::span(prior, classes * lanes_)).data();
    pass_.add_log_likelihoods(cohort_, workspace_, posterior);
    double* log_totals = arena_.allocate(lanes_);
    kernels::normalise_rows(posterior, classes, lanes_, log_likelihoods_);
    kernels::normalise_rows(prior, classes, lanes_, log_totals);
    kernels::add_to(log_likelihoods_, log_totals, -1, lanes_);
    if (pass_.order_ == Order::value || classes == 1) return;
    differentiate_average(posterior, 1);
    differentiate_average(prior, -1);
  }

  /// Of the sum over classes that has these shares: the likelihood's numerator with a `sign` of 1, or its denominator.
  void differentiate_average(const double* shares, double sign) {
    const bool wants_hessian = pass_.order_ == Order::hessian;
    const double* weights = kernels::scaled(cohort_.weights, sign, lanes_, arena_);
    kernels::ColumnSum mean(pass_.size_, pass_.size_, lanes_, arena_);
    for (std::size_t number = 0; number < pass_.classes_; ++number, shares += lanes_) {
      const ChainRule& point = pass_.points_[number];
      const double* both = kernels::multiply(weights, shares, lanes_, arena_);
      kernels::ColumnSum by_coordinate = no_scores();
      require(cohort_.membership.value().differentiate(point, both, workspace_.cohort.frames, by_coordinate,
                                                       sums_.by_class[number].hessian));
      if (sign > 0) differentiate_likelihood(number, both, by_coordinate, nullptr);
      add_gradient(number, by_coordinate, both);

      kernels::ColumnSum own(pass_.size_, pass_.size_, lanes_, arena_);
      point.add_gradients(by_coordinate.columns(), own, arena_);
      mean.add(own.columns(), shares);
      if (wants_hessian)
        kernels::add_cross_product(own.columns(), kernels::scaled(both, -1, lanes_, arena_), lanes_, sums_.across);
    }
    if (wants_hessian) kernels::add_cross_product(mean.columns(), weights, lanes_, sums_.across);
    if (pass_.by_person_) scores_.add_scaled(mean.columns(), sign);
  }

  /// Adds the weighted second derivatives of a class's likelihood, and each person's gradient to `scores`. With draws
  /// it can give their `log_likelihoods` too.
  void differentiate_likelihood(std::size_t number, const double* weights, kernels::ColumnSum& scores,
                                double* log_likelihoods) {
    const ClassPoint at = pass_.at(number);
    kernels::HalfMatrix& hessian = sums_.by_class[number].hessian;
    CohortNodes& nodes = workspace_.cohort;
    if (!pass_.owner_.design().has_draws()) {
      for (const CohortBlocks& blocks : cohort_.components)
        require(blocks.differentiate(at.point, weights, nodes.frames, scores, hessian));
    } else if (cohort_.nodes > 0) {
      double* own = arena_.filled(lanes_, 0.0);
      require(nodes.condition(cohort_, at, workspace_.person, own) &&
              nodes.differentiate(at, weights, scores, hessian, sums_.across));
      if (log_likelihoods != nullptr) std::copy_n(own, lanes_, log_likelihoods);
    } else {
      for (std::size_t lane = 0; lane < cohort_.people.size(); ++lane) {
        if (log_likelihoods == nullptr && weights[lane] <= least_posterior * cohort_.weights[lane]) continue;
        const double own = differentiate_person(number, lane, weights[lane], scores);
        if (log_likelihoods != nullptr) log_likelihoods[lane] = own;
      }
    }
  }

  /// Returns their log likelihood.
  double differentiate_person(std::size_t number, std::size_t lane, double weight, kernels::ColumnSum& scores) {
    const double log_likelihood = pass_.condition(cohort_.people[lane], number, workspace_);
    std::span<const double> gradient;
    if (std::isfinite(log_likelihood))
      gradient = workspace_.person.differentiate(pass_.at(number), weight, sums_.by_class[number].hessian);
    require(!gradient.empty());
    for (std::size_t coordinate = 0; coordinate < gradient.size(); ++coordinate) {
      if (gradient[coordinate] == 0) continue;
      const auto [values, is_new] = scores.target(coordinate);
      if (is_new) std::fill_n(values, lanes_, 0.0);
      values[lane] += gradient[coordinate];
    }
    return log_likelihood;
  }

  void keep_people(optimize::UnitTerms& terms) const {
    const std::size_t size = terms.gradients.empty() ? 0 : pass_.size_;
    for (std::size_t lane = 0; const std::uint32_t person : cohort_.people) {
      terms.losses[person] = -log_likelihoods_[lane];
      double* gradient = terms.gradients.data() + person * size;
      std::fill_n(gradient, size, 0.0);
      for (const kernels::Column& column : scores_.columns()) gradient[column.coordinate] = column.values[lane];
      ++lane;
    }
  }

  const Pass& pass_;
  const Cohort& cohort_;
  std::size_t lanes_;
  Workspace& workspace_;
  kernels::Arena& arena_;
  Sums& sums_;
  double* log_likelihoods_;
  kernels::ColumnSum scores_;  ///< By parameter, if the pass keeps people.
};

Mixture::Pass::Pass(const Mixture& owner, const Vector& x, Order order, std::size_t draws)
    : owner_(owner), order_(order), draws_(draws), classes_(owner.design().classes()), size_(x.size()) {
  const Centring* centring = owner.population_.simulation().centring.get();
  for (std::size_t number = 0; number < classes_; ++number) {
    values_.emplace_back(owner.layout(), x, Order::value, number);
    points_.emplace_back(owner.layout(), x, order, number);
    if (centring != nullptr && centring->held) densities_.emplace_back(*centring->held, values_.back());
  }
}

optimize::Evaluation Mixture::Pass::evaluate(std::span<const Cohort> cohorts, double cost, bool keeps_people) {
  if (!std::ranges::all_of(points_, &ChainRule::is_defined)) return {};
  if (keeps_people) {
    by_person_ = std::make_shared<optimize::UnitTerms>();
    by_person_->losses = kernels::Buffer<double>(owner_.units());
    if (order_ != Order::value) by_person_->gradients = kernels::Buffer<double>(owner_.units() * size_);
  }
  const std::size_t count = owner_.layout().count;
  const bool wants_hessian = order_ == Order::hessian;
  const bool has_products = wants_hessian && (classes_ > 1 || std::ranges::any_of(cohorts, &Cohort::nodes));
  const auto nothing = [&] {
    Sums sums{{}, kernels::HalfMatrix(has_products ? size_ : 0)};
    while (sums.by_class.size() < classes_) sums.by_class.emplace_back(count, order_);
    return sums;
  };
  const auto add_cohorts = [&](std::size_t begin, std::size_t end, Sums& sums) {
    for (Workspace& workspace = owner_.workspaces_.local(); begin < end; ++begin) {
      owner_.check_interrupt();
      workspace.arena.clear();
      Visit(*this, cohorts[begin], workspace, sums).run();
    }
  };
  const std::size_t leaves = leaves_for(cost, classes_ * count * (wants_hessian ? count : 1));
  optimize::Evaluation total = total_of(kernels::reduce(cohorts.size(), leaves, nothing, add_cohorts));
  if (total.has(order_)) total.by_unit = std::move(by_person_);
  return total;
}

optimize::Evaluation Mixture::Pass::total_of(const Sums& sums) const {
  optimize::Evaluation total = points_[0].evaluation(sums.by_class[0]);
  for (std::size_t number = 1; number < classes_; ++number) {
    const optimize::Evaluation own = points_[number].evaluation(sums.by_class[number]);
    total.loss += own.loss;
    total.gradient += own.gradient;
    total.hessian += own.hessian;
  }
  if (sums.across.size() == 0) return total;
  Matrix across(size_, size_);
  sums.across.write_sum(across.data());
  total.hessian += across;
  if (!across.allFinite()) total.loss = NAN;
  return total;
}

double* Mixture::Pass::utilities_of_membership(const Cohort& cohort, Workspace& workspace) const {
  double* utilities = workspace.arena.filled(classes_ * cohort.lanes, 0.0);
  for (std::size_t number = 0; cohort.membership && number < classes_; ++number) {
    double* own = utilities + number * cohort.lanes;
    if (!cohort.membership->add_log_likelihoods(values_[number], workspace.cohort.frames, own)) own[0] = NAN;
  }
  return utilities;
}

void Mixture::Pass::add_log_likelihoods(const Cohort& cohort, Workspace& workspace, double* sums) const {
  for (std::size_t number = 0; number < classes_; ++number, sums += cohort.lanes) {
    if (!owner_.design().has_draws()) {
      for (const CohortBlocks& blocks : cohort.components) {
        if (!blocks.add_log_likelihoods(values_[number], workspace.cohort.frames, sums)) sums[0] = NAN;
      }
    } else if (cohort.nodes > 0) {
      if (!workspace.cohort.condition(cohort, at(number), workspace.person, sums)) sums[0] = NAN;
    } else {
      for (std::size_t lane = 0; lane < cohort.people.size(); ++lane)
        sums[lane] += condition(cohort.people[lane], number, workspace);
    }
  }
}

ClassPoint Mixture::Pass::at(std::size_t number) const {
  return {values_[number], points_[number], densities_.empty() ? nullptr : &densities_[number], owner_.sums_by_taste_};
}

double Mixture::Pass::condition(std::size_t person, std::size_t number, Workspace& workspace) const {
  owner_.check_interrupt();
  workspace.person.take_up_in(number, person, draws_);
  if (owner_.remembered_.empty()) return workspace.person.condition(at(number));
  const std::size_t count = (owner_.first_remembered_[person + 1] - owner_.first_remembered_[person]) / classes_;
  const float* remembered = &owner_.remembered_[owner_.first_remembered_[person] + number * count];
  double* known = workspace.arena.allocate(count);
  std::copy_n(remembered, count, known);
  return workspace.person.condition(at(number), known);
}

}  // namespace logsum
