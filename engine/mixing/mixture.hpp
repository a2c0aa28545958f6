// The likelihood of a model with draws or classes. Its units are people.
//
// A person's likelihood is Σ_k e^(v_k) L_k / Σ_k e^(v_k), where v_k is the utility of belonging to class k, and L_k the
// likelihood of their observations there, averaged over any draws. Both sums are differentiated by the formula in
// person.hpp, with classes for nodes.
#pragma once

#include "engine/mixing/cohort_nodes.hpp"

namespace logsum {

class Mixture : public Likelihood {
 public:
  explicit Mixture(const Setting& setting);
  /// With other nodes for the people of an earlier one.
  Mixture(const Setting& setting, const Population& known);

  /// The same under an independent set of nodes.
  [[nodiscard]] std::unique_ptr<Mixture> replica() const;

  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] double weight_of(std::size_t person) const;

  [[nodiscard]] std::size_t units() const override { return population_.size(); }
  [[nodiscard]] std::shared_ptr<const optimize::Batch> whole() const override;
  [[nodiscard]] std::shared_ptr<const optimize::Batch> subset(const optimize::Sample& sample) const override;
  [[nodiscard]] std::vector<std::shared_ptr<const optimize::Batch>> parts(std::size_t count) const override;
  [[nodiscard]] optimize::Pool pool(std::size_t wanted) const override;
  [[nodiscard]] double cost() const override { return cost_of(units(), mean_nodes()); }
  [[nodiscard]] double least_precision() const override;
  [[nodiscard]] Vector sums_of_squares(const Vector& x) const override;
  [[nodiscard]] Matrix score_products(const optimize::Point& at, bool clustered) const override;

  /// For each person. It is 1 without draws.
  [[nodiscard]] double mean_nodes() const;
  /// Each person's loss and its gradient, without their weight. Null where the likelihood has no value.
  [[nodiscard]] std::shared_ptr<const optimize::UnitTerms> by_person(const optimize::Point& at) const;
  /// The same without the gradients.
  [[nodiscard]] std::shared_ptr<const optimize::UnitTerms> losses_by_person(const Vector& x) const;
  /// Σ s sᵀ of such gradients times the weights. A person who counts f times is f independent people if `are_copies`.
  [[nodiscard]] Matrix products_of(std::span<const double> gradients, bool clustered, bool are_copies) const;

  // These are by person and class.
  /// The probabilities of belonging, before the person's observations are known.
  [[nodiscard]] Matrix class_probabilities(const Vector& x) const;
  /// The log likelihood of those observations.
  [[nodiscard]] Matrix class_log_likelihoods(const Vector& x) const;

 private:
  class People;
  class Pass;

  struct Workspace {
    Person person;
    CohortNodes cohort;
    kernels::Arena arena;
  };

  Mixture(const Setting& setting, Population population, std::shared_ptr<const Cohorts> cohorts);

  [[nodiscard]] const Coordinates& layout() const;
  /// What `Cohort::nodes` may be for people with so many.
  [[nodiscard]] std::size_t nodes_in_turn(std::size_t count) const;
  [[nodiscard]] double cost_of(std::size_t people, double nodes) const;
  void remember_nodes();

  Population population_;
  double cells_ = 0;
  bool sums_by_taste_ = false;
  bool may_take_turns_ = false;  ///< Whether `CohortNodes` works and pays, for people with few nodes.
  std::vector<optimize::Index> kinked_;
  std::shared_ptr<const People> whole_;
  mutable tbb::enumerable_thread_specific<Workspace> workspaces_;
  /// Where all tastes are held, the log likelihood at each node never changes. By person, class and node.
  kernels::Buffer<float> remembered_;
  std::vector<std::size_t> first_remembered_;
};

}  // namespace logsum
