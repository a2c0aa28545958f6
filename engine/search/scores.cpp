#include "engine/search/scores.hpp"

#include <algorithm>

#include "engine/likelihood/own_losses.hpp"
#include "kernels/histogram.hpp"
#include "kernels/products.hpp"

namespace logsum::searching {
namespace {

constexpr std::size_t words_per_block = Units::block / kernels::marks_per_word;
/// Terms with inner conditions are packed this many at a time.
constexpr std::size_t probes_at_a_time = 200;

/// A block of a source's scores within a segment. Null if the segment has none of the block.
const double* within_segment(const double* scores, std::span<const Marks> marks, kernels::Arena& arena) {
  if (std::ranges::count(marks, Marks{0}) == std::ssize(marks)) return nullptr;
  if (std::ranges::count(marks, ~Marks{0}) == std::ssize(marks)) return scores;
  double* kept = arena.allocate(Units::block);
  kernels::keep_marked(scores, marks.data(), kept, Units::block);
  return kept;
}

}  // namespace

Scores::Scores(const Candidates& candidates, const Fit& fit, const Selection& selection)
    : candidates_(candidates),
      units_(candidates.units),
      stride_(units_.padded_size()),
      scores_(sources() * stride_),
      weights_(stride_),
      inverse_weights_(stride_),
      log_likelihoods_(stride_) {
  kernels::for_each_index(units_.size(), [&](std::size_t unit) {
    const std::uint32_t first = units_.first_observation(unit);
    weights_[unit] =
        candidates.design.observations().weight_of(first) * (fit.weights().empty() ? 1 : fit.weights()[first]);
    inverse_weights_[unit] = weights_[unit] > 0 ? 1 / weights_[unit] : 0;
  });
  kernels::for_each_chunk(scores_.size(), kernels::light_grain,
                          [&](std::size_t begin, std::size_t end) { std::fill_n(&scores_[begin], end - begin, 0.0); });
  std::vector<Term> parents(candidates.parents.size());
  for (std::size_t parent = 0; parent < parents.size(); ++parent) parents[parent].parent = parent;
  gather(fit, parents, true);
  gather_inner(fit, selection);
}

std::size_t Scores::source_of(const Term& term) const {
  const std::vector<Condition>& inner = candidates_.inner_conditions;
  const auto found = std::ranges::find_first_of(inner, term.segment);
  return source(candidates_, term.parent, found == inner.end() ? 0 : found - inner.begin() + 1);
}

void Scores::gather(const Fit& fit, const std::vector<Term>& terms, bool with_losses) {
  std::vector<double*> targets(fit.point().x.size());
  for (const Term& term : terms) targets[fit.position(term)] = &scores_[source_of(term) * stride_];
  for_each_own_loss(fit.likelihood(), fit.point(), units_.are_people(), [&](const OwnLosses& own) {
    for (std::size_t row = 0; row < own.observations.size(); ++row) {
      const std::uint32_t unit = units_.of(own.observations[row]);
      if (with_losses) log_likelihoods_[unit] -= own.losses[row];
    }
    for (const auto& [gradients, parameter] : own.gradients) {
      double* target = targets[parameter];
      for (std::size_t row = 0; target != nullptr && row < own.observations.size(); ++row) {
        const std::uint32_t unit = units_.of(own.observations[row]);
        target[unit] -= weights_[unit] * gradients[row];
      }
    }
  });
}

/// Their scores come from a model that has them as further terms, at 0.
void Scores::gather_inner(const Fit& fit, const Selection& selection) {
  std::vector<Term> probes;
  for (const Condition condition : candidates_.inner_conditions) {
    for (std::size_t number = 0; const Parent& parent : candidates_.parents) {
      if (parent.may_split && !parent.is_per_person) probes.push_back({number, {condition}});
      ++number;
    }
  }
  for (std::size_t first = 0; first < probes.size(); first += probes_at_a_time) {
    const std::span some = std::span(probes).subspan(first, std::min(probes_at_a_time, probes.size() - first));
    std::vector<Term> terms = selection.terms;
    std::ranges::copy_if(some, std::back_inserter(terms), [&](const Term& probe) { return !selection.has(probe); });
    Fit probing(candidates_, terms, fit.weights());
    probing.move_to(selection);
    gather(probing, {some.begin(), some.end()}, false);
  }
}

Matrix Scores::information(std::span<const Term> terms) const {
  std::vector<std::vector<Marks>> marks;
  std::vector<const double*> sources;
  for (const Term& term : terms) {
    marks.push_back(units_.marks(term.segment));
    sources.push_back(of(source_of(term)));
  }
  const auto add_blocks = [&](std::size_t block, std::size_t end, kernels::HalfMatrix& products) {
    kernels::Arena arena;
    std::vector<kernels::Column> columns;
    for (; block < end; ++block) {
      check_interrupt(candidates_.options.interrupt);
      arena.clear();
      columns.clear();
      const std::size_t first = block * Units::block;
      for (std::size_t index = 0; index < terms.size(); ++index) {
        const std::span own = std::span(marks[index]).subspan(block * words_per_block, words_per_block);
        if (const double* values = within_segment(sources[index] + first, own, arena))
          columns.push_back({values, index});
      }
      kernels::add_cross_product(columns, inverse_weights() + first, Units::block, products);
    }
  };
  const std::size_t entries = terms.size() * terms.size();
  const std::size_t leaves = leaves_for(static_cast<double>(entries * stride_) / 16, entries);
  Matrix products(terms.size(), terms.size());
  kernels::reduce(
      stride_ / Units::block, leaves, [&] { return kernels::HalfMatrix(terms.size()); }, add_blocks)
      .write_sum(products.data());
  return products;
}

void Scores::sum_by_cluster(const Term& term, std::span<double> sums) const {
  std::ranges::fill(sums, 0.0);
  const double* scores = of(source_of(term));
  for_each_marked(units_.marks(term.segment), [&](std::size_t unit) { sums[units_.cluster(unit)] += scores[unit]; });
}

}  // namespace logsum::searching
