// This is stepwise regression by the sweep operator. After a sweep on the entries that are in, an entry that is out has
// its score and information beside them, and one that is in has its coefficient and minus its variance. A term's price,
// in twice the log likelihood, is the hurdle times its design effect.
#include "engine/search/stepwise.hpp"

#include <algorithm>
#include <numeric>

namespace logsum::searching {
namespace {

/// The least share of a term's information that must be its own, and not the other terms'.
constexpr double least_tolerance = 1e-3;
constexpr double least_shortfall = 0.7;
constexpr double rounding = 1e-10;
/// An exchange must gain this much, so that near twins do not trade places on the model's errors.
constexpr double exchange_margin = 1;

}  // namespace

Stepwise::Stepwise(const Candidates& candidates, const Hurdle& hurdle, const Trial& trial,
                   std::span<const Term> shortlist)
    : candidates_(candidates), hurdle_(hurdle), first_listed_(trial.selection.size()) {
  std::vector<Term> terms = trial.selection.terms;
  terms.insert(terms.end(), shortlist.begin(), shortlist.end());
  const auto size = std::ssize(terms);
  swept_ = Matrix::Zero(size, size + 1);
  swept_.leftCols(size) = trial.scores->information(terms);
  own_information_ = swept_.diagonal();
  for (Term& term : terms) entries_.push_back({.term = std::move(term)});

  const Clusters& clusters = candidates.units.clusters();
  const auto measure = [&](std::size_t first, std::size_t end) {
    std::vector<double> sums(clusters.size());
    for (auto k = static_cast<Index>(first_listed_ + first); k < static_cast<Index>(first_listed_ + end); ++k) {
      trial.scores->sum_by_cluster(entries_[k].term, sums);
      const auto [score, squares, cubes, fourths] = clusters.power_sums(sums);
      swept_(k, size) = score;
      // Where a rare outcome is rarer than the model expects, the squares fall short of the information. The skew says
      // how far.
      const double shortfall = std::max(least_shortfall, 1 - score * cubes / (squares * squares));
      entries_[k].design_effect = shortfall * std::max(1.0, squares / own_information_[k]);
      entries_[k].origin = candidates.rest(entries_[k].term);
      entries_[k].is_locked = !is_supported(sums, clusters) || !(squares * squares / fourths >= least_carriers);
    }
  };
  kernels::for_each_chunk(shortlist.size(), 8, measure);

  // The trial's terms have no score at its optimum. Those that may leave are measured from their rest.
  for (Index k = 0; k < static_cast<Index>(first_listed_); ++k) {
    Entry& entry = entries_[k];
    const double value = trial.selection.values[k];
    entry.design_effect = trial.evidence[k].design_effect;
    entry.is_locked = candidates.is_required(entry.term);
    entry.origin = entry.is_locked ? value : candidates.rest(entry.term);
    swept_.col(size) += swept_.col(k) * (value - entry.origin);
  }
  const optimize::Space& space = trial.fit->space();
  for (Index k = 0; k < static_cast<Index>(first_listed_); ++k) {
    const Index position = trial.fit->position(entries_[k].term);
    const double value = trial.selection.values[k];
    const bool is_inside = value > space.lower[position] && value < space.upper[position];
    if (is_inside && swept_(k, k) > rounding * own_information_[k]) sweep(k);
  }
}

void Stepwise::sweep(Index k) {
  const double pivot = swept_(k, k);
  const double sign = entries_[k].is_in ? -1 : 1;
  const Vector column = swept_.col(k);
  const Eigen::RowVectorXd row = swept_.row(k) / pivot;
  swept_.noalias() -= column * row;
  swept_.row(k) = sign * row;
  swept_.col(k) = sign * column / pivot;
  swept_(k, k) = -1 / pivot;
  entries_[k].is_in = !entries_[k].is_in;
}

double Stepwise::gain(Index k, double score, double information) const {
  const bool may_enter = !entries_[k].is_locked && information > least_tolerance * own_information_[k];
  return may_enter ? score * score / information : 0;
}

double Stepwise::statistic(std::size_t listed) const {
  const auto k = static_cast<Index>(first_listed_ + listed);
  return gain(k, swept_(k, swept_.rows()), swept_(k, k)) / entries_[k].design_effect;
}

Stepwise::Move Stepwise::best_move(bool may_grow) const {
  Indices in;
  Indices out;
  for (Index k = 0; k < swept_.rows(); ++k) {
    if (!entries_[k].is_locked) (entries_[k].is_in ? in : out).push_back(k);
  }
  const auto prices_with = [&](std::size_t added) -> Vector {
    const Hurdle::Heights height = hurdle_.heights(added);
    return Vector::NullaryExpr(swept_.rows(),
                               [&](Index k) { return entries_[k].design_effect * height(entries_[k].term); });
  };
  const Vector prices = prices_with(in.size());
  const Vector next_prices = prices_with(in.size() + 1);
  const auto last = swept_.col(swept_.rows());

  Move best;
  const auto consider = [&](const Move& move) { best = move.profit > best.profit ? move : best; };
  for (const Index entering : may_grow ? out : Indices())
    consider({gain(entering, last[entering], swept_(entering, entering)) - next_prices[entering], -1, entering});
  for (const Index leaving : in) {
    const double precision = -1 / swept_(leaving, leaving);
    const double saving = prices[leaving] - last[leaving] * last[leaving] * precision;
    // The trial's own terms have passed an exact test, which only the entry of others can outdate.
    if (moves_ > 0) consider({saving, leaving, -1});
    for (const Index entering : out) {
      const double overlap = swept_(entering, leaving);
      const double surplus = gain(entering, last[entering] + overlap * last[leaving] * precision,
                                  swept_(entering, entering) + overlap * overlap * precision) -
                             prices[entering];
      if (surplus > 0)
        consider({saving + surplus - exchange_margin * entries_[entering].design_effect, leaving, entering});
    }
  }
  return best;
}

bool Stepwise::move(std::size_t most_parameters) {
  const Move best = best_move(selection().size() < most_parameters);
  if (best.profit <= 0) return false;
  ++moves_;
  if (best.leaving >= 0) sweep(best.leaving);
  if (best.entering >= 0) {
    sweep(best.entering);
    entries_[best.entering].entered = moves_;
  }
  return true;
}

Selection Stepwise::selection() const {
  Indices order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](Index k) { return entries_[k].entered; });
  Selection selection;
  for (const Index k : order) {
    const Entry& entry = entries_[k];
    if (entry.is_in || candidates_.is_required(entry.term))
      selection.add(entry.term, entry.origin + (entry.is_in ? swept_(k, swept_.rows()) : 0));
  }
  return selection;
}

}  // namespace logsum::searching
