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
  for (std::size_t number = 0; number < design.classes(); ++number)
    points_.emplace_back(design.coordinates(), x, Order::value, number);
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

}  // namespace logsum
