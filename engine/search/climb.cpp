#include "engine/search/climb.hpp"

#include "engine/search/stepwise.hpp"
#include "engine/search/thresholds.hpp"

namespace logsum::searching {
namespace {

double knob(const char* name, double value) { const char* text = std::getenv(name); return text ? std::atof(text) : value; }
const std::size_t shortlist_size = knob("SHORT", 150);
/// The quadratic model holds only so far.
const std::size_t moves_per_round = knob("MOVES", 30);
/// The screen learns from each shortlist, so one without a move is followed by another.
const int looks = knob("LOOKS", 2);
/// A round whose profit is less than this share of all the rounds' is the last.
const double negligible_share = knob("NEG", 0.002);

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

void Climb::run() {
  for (std::size_t most_moves = moves_per_round;;) {
    Selection proposal;
    std::size_t moves = 0;
    for (int look = 0; look < looks && moves == 0; ++look) moves = propose(most_moves, proposal);
    if (moves == 0) return;

    const std::vector<Term> entering = only_in(proposal, best().selection);
    std::optional<Trial> trial = try_out(candidates_, hurdle_, std::move(proposal), best().fit->weights());
    if (trial) std::ranges::for_each(trial->rejected, [&](const Term& term) { screen_.bar(term); });
    const double profit = trial ? profit_of(*trial) : 0;
    if (knob("TRACE", 0)) fmt::print(stderr, "moves {} entering {} rejected {} profit {:.1f} size {} loss {:.1f}\n", moves, entering.size(), trial ? trial->rejected.size() : 999, profit, trial ? trial->selection.size() : 0, trial ? trial->loss() : 0);
    if (trial && profit > 0) {
      for (const Term& term : only_in(best().selection, trial->selection)) screen_.bar(term);
      accept(std::move(*trial));
      most_moves = moves_per_round;
      total_profit_ += profit;
      if (profit < negligible_share * total_profit_) return;
    } else if (moves > 1) {
      most_moves = (moves + 1) / 3;
    } else {
      std::ranges::for_each(entering, [&](const Term& term) { screen_.bar(term); });
    }
  }
}

std::vector<Term> Climb::shortlist() {
  const Trial& trial = best();
  std::vector<Term> terms = screen_.shortlist(*trial.scores, trial.selection, shortlist_size);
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
  const double height = hurdle_.height(std::max(hurdle_.added_in(trial.selection), hurdle_.added_in(best().selection)));
  const auto price_of_own_terms = [&](const Trial& one, const Trial& other) {
    double sum = 0;
    for (std::size_t index = 0; index < one.selection.size(); ++index) {
      const Term& term = one.selection.terms[index];
      if (!other.selection.has(term)) sum += one.evidence[index].design_effect * (height + hurdle_.surcharge(term));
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
