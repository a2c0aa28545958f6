#include "engine/search/climb.hpp"

#include <algorithm>

#include "engine/search/stepwise.hpp"
#include "engine/search/thresholds.hpp"

namespace logsum::searching {
namespace {

/// Of the profit of all rounds so far.
constexpr double negligible_share = 0.002;

// A round of a large model is dear anyway, so it does more.
std::size_t shortlist_size(const Selection& selection) { return std::max<std::size_t>(200, 2 * selection.size()); }
/// The quadratic model holds only so far.
std::size_t moves_per_round(const Selection& selection) { return std::max<std::size_t>(45, selection.size() / 2); }

std::vector<Term> only_in(const Selection& some, const Selection& others) {
  std::vector<Term> terms = some.terms;
  std::erase_if(terms, [&](const Term& term) { return others.has(term); });
  return terms;
}

}  // namespace

bool Climb::start(Selection selection, std::span<const double> weights) {
  std::optional<Trial> trial = try_out(candidates_, hurdle_, std::move(selection), weights);
  if (!trial) return false;
  screen_.lift_bars();
  if (best_) {
    accept(std::move(*trial));
  } else {
    best_ = std::move(trial);
  }
  return true;
}

void Climb::run(int patience) {
  for (int idle = 0; idle < patience;) {
    const double profit = take_round();
    total_profit_ += profit;
    idle = profit > negligible_share * total_profit_ ? 0 : idle + 1;
  }
}

/// A proposal that fails is made again without the terms that were rejected, or else with fewer moves.
double Climb::take_round() {
  for (std::size_t most_moves = moves_per_round(best().selection);;) {
    Selection proposal;
    const std::size_t moves = propose(most_moves, proposal);
    if (moves == 0) return 0;
    const std::vector<Term> entering = only_in(proposal, best().selection);
    std::optional<Trial> trial = try_out(candidates_, hurdle_, std::move(proposal), best().fit->weights());
    if (trial) std::erase_if(trial->rejected, [&](const Term& term) { return best().selection.has(term); });
    const bool has_learnt = trial && screen_.bar(trial->rejected);
    if (const double profit = trial ? profit_of(*trial) : 0; trial && profit > 0) {
      accept(std::move(*trial));
      return profit;
    }
    if (has_learnt) continue;
    if (moves == 1 && !screen_.bar(entering)) return 0;
    most_moves = moves > 1 ? (moves + 1) / 3 : moves_per_round(best().selection);
  }
}

std::vector<Term> Climb::shortlist() {
  const Trial& trial = best();
  std::vector<Term> terms = screen_.shortlist(*trial.scores, trial.selection, shortlist_size(trial.selection));
  for (Term& moved : with_moved_thresholds(candidates_, *trial.scores, trial.selection)) {
    if (!screen_.is_barred(moved) && !trial.selection.has(moved) && std::ranges::count(terms, moved) == 0)
      terms.push_back(std::move(moved));
  }
  return terms;
}

std::size_t Climb::propose(std::size_t most_moves, Selection& proposal) {
  const std::vector<Term> listed = shortlist();
  Stepwise stepwise(candidates_, hurdle_, best(), listed);
  for (std::size_t index = 0; index < listed.size(); ++index) screen_.correct(listed[index], stepwise.statistic(index));
  std::size_t moves = 0;
  while (moves < most_moves && stepwise.move(most_parameters_)) ++moves;
  proposal = stepwise.selection();
  return moves;
}

double Climb::profit_of(const Trial& trial) {
  const Hurdle::Heights height =
      hurdle_.heights(std::max(hurdle_.added_in(trial.selection), hurdle_.added_in(best().selection)));
  const auto price_of_own_terms = [&](const Trial& one, const Trial& other) {
    double sum = 0;
    for (std::size_t index = 0; index < one.selection.size(); ++index) {
      const Term& term = one.selection.terms[index];
      if (!other.selection.has(term)) sum += one.evidence[index].design_effect * height(term);
    }
    return sum;
  };
  if (only_in(trial.selection, best().selection).empty()) return 0;
  return 2 * (best().loss() - trial.loss()) - price_of_own_terms(trial, best()) + price_of_own_terms(best(), trial);
}

void Climb::accept(Trial trial) {
  const std::vector<Term> entered = only_in(trial.selection, best().selection);
  rounds_.push_back({.sees_all = trial.fit->weights().empty(),
                     .entered = entered.size(),
                     .left = only_in(best().selection, trial.selection).size(),
                     .parameters = trial.selection.size(),
                     .log_likelihood = -trial.loss()});
  for (const Term& term : entered) entries_[term] = rounds_.size();
  best_ = std::move(trial);
  if (const auto& report = candidates_.options.on_status) {
    const Search::Round& round = rounds_.back();
    report(fmt::format("round {}  parameters {}  log likelihood {:.2f}{}", rounds_.size(), round.parameters,
                       round.log_likelihood, round.sees_all ? "" : " without the holdout"));
  }
}

}  // namespace logsum::searching
