#include "engine/mixing/noise.hpp"

#include <numbers>

namespace logsum {

Noise measure_noise(const Mixture& likelihood, const optimize::Point& at) {
  using optimize::Index;
  Setting setting = likelihood.setting();
  ++setting.simulation.replication;
  const Mixture replica(setting);
  const auto own = likelihood.by_person(at);
  const optimize::Evaluation other =
      replica.whole()->evaluate(at.x, at.has(Order::hessian) ? Order::hessian : Order::gradient);
  if (!own || !other.by_unit) return {};

  const auto people = static_cast<Index>(likelihood.units());
  const auto gradients_of = [&](const optimize::UnitTerms& terms) {
    return Eigen::Map<const Matrix>(terms.gradients.data(), at.x.size(), people);
  };
  Noise noise{.gradients = (gradients_of(*other.by_unit) - gradients_of(*own)) / std::numbers::sqrt2,
              .other_hessian = other.hessian};
  noise.by_person = Vector::NullaryExpr(people, [&](Index person) {
    return std::pow(likelihood.weight_of(person) * (other.by_unit->losses[person] - own->losses[person]), 2) / 2;
  });
  noise.log_likelihood = std::sqrt(noise.by_person.sum());
  const std::span<const double> differences(noise.gradients.data(), noise.gradients.size());
  noise.gradient = likelihood.products_of(differences, false, false);
  noise.score_products = likelihood.products_of(differences, false, true);
  noise.other_score_products = likelihood.products_of(other.by_unit->gradients, true, true);
  return noise;
}

}  // namespace logsum
