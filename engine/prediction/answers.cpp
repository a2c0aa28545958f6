#include "engine/prediction/answers.hpp"

namespace logsum {
namespace {

using optimize::Index;

/// Either may have more parameters than the model, for its changes.
Forecast::Sums difference(const Forecast::Sums& a, const Forecast::Sums& b) {
  const Index parameters = std::min(a.gradients.cols(), b.gradients.cols());
  return {a.weight, a.situations, a.values - b.values,
          a.gradients.leftCols(parameters) - b.gradients.leftCols(parameters)};
}

}  // namespace

Answers::Answers(const Design& design, const Component& component, const ShareNames& names,
                 const Covariances& covariances, PredictedPart& part)
    : design_(design), component_(component), names_(names), covariances_(covariances), part_(part) {
  const std::vector<std::string>& levels = design.observations().segments.names;
  for (std::size_t segment = part.segments.size(); segment < levels.size(); ++segment)
    part.segments.push_back({.name = part.name, .level = levels[segment]});
}

template <class Visit>
void Answers::for_each_part(const Visit& visit) {
  visit(part_, [](const Forecast& forecast) -> const Sums& { return forecast.whole; });
  for (std::size_t segment = 0; segment < part_.segments.size(); ++segment)
    visit(part_.segments[segment],
          [segment](const Forecast& forecast) -> const Sums& { return forecast.segments[segment]; });
}

std::vector<Estimate> Answers::estimates(std::span<const std::string> names, const Sums& sums, Index first,
                                         double scale) const {
  const Index parameters = std::min(sums.gradients.cols(), covariances_.robust.rows());
  return covariances_.estimates(
      names, scale * sums.values.segment(first, std::ssize(names)),
      parameters > 0 ? Matrix(scale * sums.gradients.block(first, 0, std::ssize(names), parameters)) : Matrix());
}

PredictedPart::Outcome Answers::outcome(const Quantities& quantities, const Sums& sums) const {
  PredictedPart::Outcome result{estimates(names_.all(), sums, 0, 1 / sums.weight), {"logsum"}};
  if (component_.family().traits().predicts == Family::Predicts::alternatives)
    result.logsum = estimates({&result.logsum.name, 1}, sums, quantities.logsum(), 1 / sums.weight)[0];
  if (quantities.has_participation)
    result.participation = estimates(names_.all(), sums, quantities.participation(), 1 / sums.weight);
  if (quantities.has_totals)
    result.totals = estimates(names_.all(), sums, quantities.totals(), 1 / design_.observations().weight_scale);
  return result;
}

void Answers::describe(const Forecast& own) {
  for_each_part([&](PredictedPart& part, const auto& sums_of) {
    part.is_mean = component_.family().traits().predicts == Family::Predicts::mean;
    part.observations = sums_of(own).situations;
    part.total_weight = sums_of(own).weight;
    part.outcome = outcome(own.quantities, sums_of(own));
    part.observed.resize(component_.part().is_observed ? names_.size() : 0);
  });
  if (!part_.observed.empty()) count_observed();
}

void Answers::count_observed() {
  const Situations& all = component_.situations();
  const auto add = [&](std::size_t own, std::size_t share, double amount) {
    part_.observed[share] += all.weight_of(own) * amount;
    if (!part_.segments.empty())
      part_.segments[design_.observations().segments.of[all.observation_of(own)]].observed[share] +=
          all.weight_of(own) * amount;
  };
  const auto values = part_.is_mean
                          ? design_.binding().evaluate(component_.part().keys.at("observed").nodes[0], all.rows)
                          : kernels::Buffer<double>();
  for (std::size_t own = 0; own < all.count; ++own) {
    if (all.observed == Situations::Observed::counts || all.observed == Situations::Observed::amounts) {
      const double* numbers = (all.amounts.empty() ? all.marks : all.amounts).data();
      all.for_each_alternative(own, names_.size(), [&](std::size_t which, std::size_t cell) {
        add(own, names_.of(own, which), numbers[cell]);
      });
    } else {
      part_.is_mean ? add(own, 0, values[own]) : add(own, names_.of(own, all.chosen[own]), 1);
    }
  }
}

void Answers::add_base(const Forecast& scenario, const Forecast& base, bool has_surplus) {
  for_each_part([&](PredictedPart& part, const auto& sums_of) {
    const Sums change = difference(sums_of(scenario), sums_of(base));
    part.base = outcome(base.quantities, sums_of(base));
    part.change = outcome(base.quantities, change);
    if (has_surplus)
      part.surplus =
          estimates(std::array<std::string, 1>{"surplus"}, change, base.quantities.surplus(), 1 / change.weight)[0];
  });
}

/// The slope ∂S / ∂t is exact, if the forecast has gradients. Its gradient, which only the interval needs, is a
/// difference of exact ones.
void Answers::add_slopes(const std::string& column, bool is_relative, const Forecast& centre, const Forecast& shifted,
                         Index position, double step) {
  for_each_part([&](PredictedPart& part, const auto& sums_of) {
    const Sums& at = sums_of(centre);
    Sums slope = difference(sums_of(shifted), at);
    slope.values = at.gradients.cols() > 0 ? Vector(at.gradients.col(position)) : Vector(slope.values / step);
    slope.gradients /= step;
    if (is_relative) {
      slope.values.array() /= at.values.array();
      slope.gradients =
          at.values.cwiseInverse().asDiagonal() * (slope.gradients - slope.values.asDiagonal() * at.gradients);
    }
    (is_relative ? part.elasticities : part.effects)
        .push_back({column, estimates(names_.all(), slope, 0, is_relative ? 1 : 1 / at.weight)});
  });
}

void Answers::add_difference(const std::string& column, const Forecast& with, const Forecast& without) {
  for_each_part([&](PredictedPart& part, const auto& sums_of) {
    const Sums change = difference(sums_of(with), sums_of(without));
    part.effects.push_back({column, estimates(names_.all(), change, 0, 1 / change.weight)});
  });
}

}  // namespace logsum
