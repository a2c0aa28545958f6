#include "engine/prediction/posterior.hpp"

#include "engine/inference/classes.hpp"
#include "engine/prediction/forecast.hpp"

namespace logsum {

Posterior::Posterior(const Likelihood& earlier, const Vector& x)
    : earlier_(dynamic_cast<const Mixture&>(earlier)),
      x_(x),
      probabilities_(earlier.design().membership() != nullptr
                         ? posterior_probabilities(earlier_.class_probabilities(x), earlier_.class_log_likelihoods(x))
                         : Matrix::Ones(static_cast<optimize::Index>(earlier.units()), 1)),
      workspaces_([this] { return Person(earlier_.design(), earlier_.population()); }) {
  const Design& design = earlier.design();
  if (!probabilities_.allFinite()) refuse_undefined(design, x);
  points_ = values_by_class(design.coordinates(), x, design.classes());
  for (std::uint32_t person = 0; person < earlier.units(); ++person)
    people_.emplace(earlier_.population().seed_of(person), person);
}

std::optional<std::uint32_t> Posterior::find(const Population& population, std::size_t person) const {
  const auto found = people_.find(population.seed_of(person));
  return found == people_.end() ? std::nullopt : std::optional(found->second);
}

Person& Posterior::condition(std::uint32_t known, std::size_t latent_class) const {
  Person& workspace = workspaces_.local();
  workspace.take_up_in(latent_class, known, earlier_.population().simulation().draws);
  if (!std::isfinite(workspace.condition({point(latent_class), point(latent_class)})))
    refuse_undefined(earlier_.design(), x_);
  return workspace;
}

double Posterior::log_likelihood(const Likelihood& later) const {
  const auto& mixture = dynamic_cast<const Mixture&>(later);
  const Design& design = later.design();
  const std::shared_ptr<const optimize::UnitTerms> alone = mixture.losses_by_person(x_);
  if (!alone) return NAN;
  const std::vector<ChainRule> points = values_by_class(design.coordinates(), x_, design.classes());
  tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, mixture.population()); });
  const Matrix by_class = design.has_draws() ? Matrix() : mixture.class_log_likelihoods(x_);
  // Relative to the likelihood without the earlier choices, which keeps it in range.
  const auto ratio_in = [&](std::size_t number, std::size_t person, std::uint32_t known) -> double {
    const double loss = alone->losses[person];
    if (!design.has_draws())
      return std::exp(by_class(static_cast<optimize::Index>(person), static_cast<optimize::Index>(number)) + loss);
    Person& workspace = workspaces.local();
    workspace.take_up_as(person, condition(known, number));
    const double* by_node = workspace.log_likelihoods(points[number]);
    if (by_node == nullptr) return NAN;
    double ratio = 0;
    for (const double weight : workspace.weights()) ratio += weight * std::exp(*by_node++ + loss);
    return ratio;
  };
  const auto own = [&](std::size_t person) {
    const std::optional<std::uint32_t> known = find(mixture.population(), person);
    double ratio = known ? 0 : 1;
    for (std::size_t number = 0; known && number < design.classes(); ++number)
      ratio += probability(*known, number) * ratio_in(number, person, *known);
    return std::log(ratio) - alone->losses[person];
  };
  const auto weighted = kernels::tabulate(
      later.units(), [&](std::size_t person) { return mixture.weight_of(person) * own(person); }, 1);
  return kernels::sum_of(weighted.size(), [&](std::size_t person) { return weighted[person]; });
}

}  // namespace logsum
