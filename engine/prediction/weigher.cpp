#include "engine/prediction/weigher.hpp"

#include "engine/support/hash.hpp"

namespace logsum {

Weigher::Weigher(const Design& design, const Situations& all, const Population* population, const Query& query,
                 Order order)
    : design_(design), all_(all), population_(population), given_(query.given) {
  if (design.membership() == nullptr && !query.values_in_money) return;
  Graph& graph = graph_.emplace(design.formulas().graph);
  const Binding& binding = binding_.emplace(design.binding().on(graph));
  if (query.values_in_money) money_.emplace(graph, binding, design.formulas().money.value(), order);
  if (design.membership() == nullptr) return;
  membership_.emplace(graph, binding, design.membership()->blueprint().specification.indices[0].expression, order);
  people_ = kernels::Buffer<std::uint32_t>(design.observations().count);
  for (std::uint32_t person = 0; person < population->size(); ++person) {
    for (const std::uint32_t observation : population->observations(person)) people_[observation] = person;
  }
}

std::uint32_t Weigher::person_in(const Lanes& lanes, std::size_t lane) const {
  return people_[all_.observation_of(lanes.situations[std::min(lane, lanes.situations.size() - 1)])];
}

/// 1 in the lanes whose person is drawn into the point's class.
const double* Weigher::drawn_into_class(const Lanes& lanes, const ChainRule& point) const {
  const double* shares = class_probabilities(membership_.value(), design_.classes(), lanes, all_, point).values;
  double* is_in = lanes.arena().allocate(lanes.size());
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    double left = unit_fraction(mix(population_->seed_of(person_in(lanes, lane)), "class"));
    std::size_t drawn = 0;
    while (drawn + 1 < design_.classes() && (left -= shares[drawn * lanes.size() + lane]) > 0) ++drawn;
    is_in[lane] = drawn == point.latent_class() ? 1 : 0;
  }
  return is_in;
}

Factor Weigher::of_class(const Lanes& lanes, const ChainRule& point) const {
  if (design_.use() == Design::Use::simulation) return {drawn_into_class(lanes, point)};
  Factor prior = class_probabilities(membership_.value(), design_.classes(), lanes, all_, point);
  prior.values += point.latent_class() * lanes.size();
  if (given_ == nullptr) return prior;
  const std::span shares = lanes.arena().copy(std::span(prior.values, lanes.size()));
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    if (const auto known = given_->find(*population_, person_in(lanes, lane)))
      shares[lane] = given_->probability(*known, point.latent_class());
  }
  return {shares.data()};
}

Factor Weigher::shares(const Lanes& lanes, const ChainRule& point) const {
  Factor own{lanes.frame.block.weight};
  if (!lanes.are_draws()) {
    double* ones = lanes.arena().filled(lanes.size(), 0.0);
    std::fill_n(ones, lanes.situations.size(), 1);
    own = {ones};
  }
  return membership_ ? product(own, of_class(lanes, point), lanes.size(), lanes.arena()) : own;
}

std::optional<Factor> Weigher::in_money(const Lanes& lanes, const ChainRule& point) const {
  return money_ ? std::optional(reciprocal(*money_, lanes, all_, point)) : std::nullopt;
}

}  // namespace logsum
