// When a threshold passes some units, their parameter changes by d, the term's value or its negative. That adds about
// d Σ s − d² Σ s² / 2 to the log likelihood.
#include "engine/search/thresholds.hpp"

#include <array>
#include <utility>

namespace logsum::searching {
namespace {

/// Of the log likelihood. The other terms have yet to follow, so it is less than a move will need.
constexpr double least_gain = 0.5;

std::optional<Term> move_threshold(const Candidates& candidates, const Scores& scores, Term term, double value,
                                   std::size_t which) {
  Condition& condition = term.segment[which];
  const Variable& variable = candidates.variables[condition.variable];
  if (!variable.has_thresholds() || candidates.units.varies_within(condition.variable)) return std::nullopt;

  Segment others = term.segment;
  std::erase(others, condition);
  const std::span<const Bin> bins = candidates.units.bins(condition.variable);
  const double* own = scores.of(scores.source_of(term));
  const double* inverse_weights = scores.inverse_weights();
  std::vector<std::array<double, 2>> sums(variable.bin_count());
  for_each_marked(candidates.units.marks(others), [&](std::size_t unit) {
    sums[bins[unit]][0] += own[unit];
    sums[bins[unit]][1] += own[unit] * own[unit] * inverse_weights[unit];
  });

  Bin& edge = condition.first == 0 ? condition.end : condition.first;
  Bin best = edge;
  double most = least_gain;
  for (const int direction : {-1, 1}) {
    double gain = 0;
    for (int place = edge + direction; place > 0 && place < variable.bin_count(); place += direction) {
      const auto passed = static_cast<Bin>(direction > 0 ? place - 1 : place);
      const double change = condition.holds(passed) ? -value : value;
      gain += change * sums[passed][0] - change * change * sums[passed][1] / 2;
      if (gain > most) std::tie(best, most) = std::pair(static_cast<Bin>(place), gain);
    }
  }
  return std::exchange(edge, best) == best ? std::nullopt : std::optional(term);
}

}  // namespace

std::vector<Term> with_moved_thresholds(const Candidates& candidates, const Scores& scores,
                                        const Selection& selection) {
  std::vector<std::vector<Term>> by_term(selection.size());
  const auto move_each = [&](std::size_t index) {
    const Term& term = selection.terms[index];
    for (std::size_t which = 0; which < term.segment.size(); ++which) {
      if (auto moved = move_threshold(candidates, scores, term, selection.values[index], which))
        by_term[index].push_back(std::move(*moved));
    }
  };
  kernels::for_each_index(selection.size(), move_each, 1);
  std::vector<Term> all;
  for (std::vector<Term>& own : by_term) std::ranges::move(own, std::back_inserter(all));
  return all;
}

}  // namespace logsum::searching
