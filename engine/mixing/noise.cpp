#include "engine/mixing/noise.hpp"

#include <numbers>

namespace logsum {
namespace {

using optimize::Index;
using optimize::UnitTerms;

Noise compare_losses(const Mixture& likelihood, const UnitTerms& own, const UnitTerms& other) {
  Noise noise;
  noise.by_person = Vector::NullaryExpr(static_cast<Index>(likelihood.units()), [&](Index person) {
    return std::pow(likelihood.weight_of(person) * (other.losses[person] - own.losses[person]), 2) / 2;
  });
  noise.log_likelihood = std::sqrt(noise.by_person.sum());
  return noise;
}

}  // namespace

Noise measure_noise(const Mixture& likelihood, const Vector& x) {
  const auto own = likelihood.losses_by_person(x);
  const auto other = likelihood.replica()->losses_by_person(x);
  return own && other ? compare_losses(likelihood, *own, *other) : Noise{};
}

Noise measure_noise(const Mixture& likelihood, const optimize::Point& at) {
  const auto own = likelihood.by_person(at);
  const optimize::Evaluation other =
      likelihood.replica()->whole()->evaluate(at.x, at.has(Order::hessian) ? Order::hessian : Order::gradient);
  if (!own || !other.by_unit) return {};

  const auto gradients_of = [&](const UnitTerms& terms) {
    return Eigen::Map<const Matrix>(terms.gradients.data(), at.x.size(), static_cast<Index>(likelihood.units()));
  };
  Noise noise = compare_losses(likelihood, *own, *other.by_unit);
  noise.gradients = (gradients_of(*other.by_unit) - gradients_of(*own)) / std::numbers::sqrt2;
  noise.other_hessian = other.hessian;
  const std::span<const double> differences(noise.gradients.data(), noise.gradients.size());
  noise.gradient = likelihood.products_of(differences, false, false);
  noise.score_products = likelihood.products_of(differences, false, true);
  noise.other_score_products = likelihood.products_of(other.by_unit->gradients, true, true);
  return noise;
}

}  // namespace logsum
