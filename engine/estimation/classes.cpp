#include "engine/estimation/classes.hpp"

#include <numeric>

#include "engine/inference/classes.hpp"
#include "engine/support/hash.hpp"

namespace logsum {
namespace {

using optimize::Index;
using optimize::Indices;

struct Families {
  std::vector<Indices> tastes;
  std::vector<Indices> memberships;
};

Families families_by_class(const Design& design) {
  Families families;
  if (design.membership() == nullptr) return families;
  const Indices of_membership = membership_parameters(design);
  for (const std::vector<std::size_t>& members : design.members().by_class()) {
    const bool is_membership =
        std::ranges::find_first_of(members, of_membership, std::ranges::equal_to(),
                                   [](std::size_t k) { return static_cast<Index>(k); }) != members.end();
    (is_membership ? families.memberships : families.tastes).emplace_back(members.begin(), members.end());
  }
  return families;
}

/// Only differences between the classes matter, so a member that is fixed can have its value back.
void restore_base(const Indices& members, const Problem& problem, Vector& x) {
  const auto base = std::ranges::find_if(members, [&](Index k) { return problem.design.parameters()[k].fixed; });
  if (base != members.end()) x(members).array() += double{problem.start[*base] - x[*base]};
}

}  // namespace

bool order_classes(const Problem& problem, Vector& x) {
  if (problem.design.classes() < 2) return false;
  const Vector shares = class_shares(dynamic_cast<const Mixture&>(*problem.likelihood), x);
  if (!shares.allFinite()) return false;
  Indices order(problem.design.classes());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater<>(), [&](Index number) { return shares[number]; });
  if (std::ranges::is_sorted(order)) return false;

  Vector ordered = x;
  const Families families = families_by_class(problem.design);
  for (const Indices& members : families.tastes) ordered(members) = x(members)(order).eval();
  for (const Indices& members : families.memberships) {
    ordered(members) = x(members)(order).eval();
    restore_base(members, problem, ordered);
  }
  ordered = problem.space.clamp(ordered);
  const auto loss_at = [&](const Vector& at) { return problem.likelihood->whole()->evaluate(at, Order::value).loss; };
  if (ordered == x || !(std::abs(loss_at(ordered) / loss_at(x) - 1) < 1e-10)) return false;
  x = ordered;
  return true;
}

ClassStarts::ClassStarts(const Problem& problem) : problem_(problem), classes_(problem.design.classes()) {
  Families families = families_by_class(problem.design);
  tastes_ = std::move(families.tastes);
  memberships_ = std::move(families.memberships);
  const Coordinates& layout = problem.design.coordinates();
  is_coefficient_.assign(layout.variables, true);
  for (const Jet* jet : {&layout.certain.jet, &layout.random.jet}) {
    for (const Jet::Curvature& curvature : jet->curvatures()) {
      if (curvature.first == curvature.second) is_coefficient_[curvature.first] = false;
    }
  }
}

/// A class is worth the fall in the log likelihood if the others had to share its people.
void ClassStarts::build_on(const Vector& best) {
  if (best.size() == best_.size() && best == best_) return;
  best_ = best;
  const auto& likelihood = dynamic_cast<const Mixture&>(*problem_.likelihood);
  const Matrix prior = likelihood.class_probabilities(best);
  const Matrix posterior = posterior_probabilities(prior, likelihood.class_log_likelihoods(best));
  const auto log_of_rest = [](const Matrix& shares) { return (1 + 1e-12 - shares.array()).log(); };
  const Vector worth = (log_of_rest(prior) - log_of_rest(posterior)).colwise().sum();
  by_worth_.resize(classes_);
  std::iota(by_worth_.begin(), by_worth_.end(), 0);
  if (worth.allFinite()) std::ranges::stable_sort(by_worth_, {}, [&](Index number) { return worth[number]; });
}

Vector ClassStarts::start(std::size_t number, std::uint64_t seed) const {
  seed = mix(seed, number);
  const auto uniform = [&] { return unit_fraction(seed = mix(seed, 0)); };
  const auto any_class = [&] { return static_cast<std::size_t>(uniform() * static_cast<double>(classes_)); };
  const auto median = [&](const Indices& members) {
    Vector values = best_(members);
    std::ranges::sort(values, {}, [](double value) { return std::abs(value); });
    return values[(values.size() - 1) / 2];
  };
  Vector x = best_;
  // A coefficient grows with its class's scale. Another parameter, such as the logarithm of one, is shifted instead.
  const auto place = [&](std::size_t own, const auto& centre_of, double scale, double spread) {
    for (const Indices& members : tastes_) {
      const Index k = members[own];
      const double centre = centre_of(members);
      const double noise = (2 * uniform() - 1) * spread;
      x[k] = is_coefficient_[k]
                 ? scale * centre * (1 + noise) + (2 * uniform() - 1) * spread * 0.5 / problem_.space.scale[k]
                 : centre + std::min(1.0, std::abs(centre)) * (std::log(scale) + noise);
    }
  };

  if (number % 3 == 0) {
    for (std::size_t own = 0; own < classes_; ++own) place(own, median, std::exp(2.5 * uniform() - 0.8), 0.8);
    for (const Indices& members : memberships_) x(members) = problem_.start(members);
    return problem_.space.clamp(x);
  }
  // One class gives up its people, and becomes a variant of another. A much sharper one may come of any pair. Otherwise
  // one of the two that are worth the least tries splitting each of the others in turn.
  const bool is_sharper = number % 3 == 1;
  const std::size_t others = classes_ - 1;
  const std::size_t turn = number / 3;
  const auto moved = is_sharper ? any_class() : static_cast<std::size_t>(by_worth_[turn / others % 2]);
  const std::size_t offset =
      is_sharper ? static_cast<std::size_t>(uniform() * static_cast<double>(others)) : turn % others;
  const std::size_t source = (moved + 1 + offset) % classes_;
  const auto of_source = [&](const Indices& members) { return best_[members[source]]; };
  place(moved, of_source, is_sharper ? 2 + 6 * uniform() : 1, is_sharper ? 0.8 : 0.5);
  for (const Indices& members : memberships_) {
    x[members[moved]] = best_[members[source]];
    restore_base(members, problem_, x);
  }
  return problem_.space.clamp(x);
}

}  // namespace logsum
