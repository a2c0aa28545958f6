// A search first climbs without some of the clusters, and measures on those what that has gained. It then climbs on
// with all the data, and ends with an ordinary estimation of the model that it writes.
#include "engine/search.hpp"

#include <algorithm>

#include "engine/estimation/problem.hpp"
#include "engine/model/columns.hpp"
#include "engine/search/climb.hpp"
#include "engine/search/front.hpp"
#include "engine/search/holdout.hpp"
#include "engine/search/rewrite.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace searching {
namespace {

constexpr double most_holdout = 0.5;
// The idle rounds that end each climb. The first need not be thorough, for the last goes on from it.
constexpr int first_patience = 1;
constexpr int last_patience = 3;
/// The share of the needed t² that a term must still have in the last estimation.
constexpr double least_confirmed = 0.8;

void check(const SearchPlan& plan) {
  if (plan.criterion != "bic" && plan.criterion != "aic")
    refuse("{} is not a known criterion. There are bic and aic.", quote(plan.criterion));
  if (!(plan.holdout >= 0 && plan.holdout <= most_holdout))
    refuse("The holdout is a share from 0 to {}: write 0.2 for 20 %.", most_holdout);
}

Selection required_terms(const Candidates& candidates) {
  Selection selection;
  for (std::size_t number = 0; const Parent& parent : candidates.parents) {
    if (!parent.parameter.fixed && !parent.is_optional) selection.add({number, {}}, parent.parameter.start);
    ++number;
  }
  return selection;
}

Search::Size size_of(std::size_t parameters, double log_likelihood, double sample_size) {
  const Results fit{.sample_size = sample_size, .log_likelihood = log_likelihood, .degrees_of_freedom = parameters};
  return {parameters, log_likelihood, fit.aic(), fit.bic(), ""};
}

class Searcher {
 public:
  Searcher(const Model& model, const Table& table, const SearchPlan& plan, const Options& options)
      : plan_(plan),
        candidates_(model, table, options),
        screen_(candidates_),
        holdout_(candidates_, plan.holdout),
        found_{.criterion = plan.criterion, .candidates = screen_.size(), .read_seconds = table.seconds()} {
    if (screen_.size() == 0)
      refuse(
          "{}: the search has nothing to try. List parameters in search.optional, or columns that vary in "
          "search.segments.",
          model.source);
  }

  Search run() {
    Selection base = required_terms(candidates_);
    if (base.size() == 0)
      refuse("{}: every parameter is optional or fixed. Keep one for a base model.", candidates_.model.source);
    const std::size_t most_parameters = std::min(plan_.max_parameters.value_or(max_parameters), max_parameters);
    if (most_parameters < base.size())
      refuse("The base model has {} parameters, which is more than the limit of {}.", base.size(), most_parameters);
    if (!estimate_base(base)) return std::move(found_);

    const Hurdle hurdle(candidates_, plan_.criterion, found_.results.sample_size, screen_.counts_by_depth());
    Climb climb(candidates_, hurdle, screen_, most_parameters);
    try {
      climb_twice(climb, base);
      confirm(climb, hurdle);
      trace_front(climb.best());
    } catch (const Interrupted&) {
      if (climb.has_started()) describe(climb, hurdle);
      found_.is_interrupted = true;
      found_.results = {};
      found_.front.clear();
    }
    return std::move(found_);
  }

 private:
  void estimate_found() {
    found_.results = estimate(found_.model, candidates_.table, candidates_.options);
    if (found_.results.stop == "interrupted") throw Interrupted();
  }

  /// Gives the selection its values.
  bool estimate_base(Selection& base) {
    found_.model = finished_model(candidates_, base).model;
    estimate_found();
    const std::vector<Estimate>& estimates = found_.results.parameters;
    for (std::size_t index = 0; index < base.size(); ++index) {
      const std::string& name = candidates_.parents[base.terms[index].parent].parameter.name;
      base.values[index] = std::ranges::find(estimates, name, &Estimate::name)->value;
    }
    base_ = found_.results;
    if (!found_.results.converged)
      found_.notes.emplace_back(
          "Nothing was searched, because the base model has no identified optimum. Mend that first.");
    return found_.results.converged;
  }

  void climb_twice(Climb& climb, const Selection& base) {
    if (!holdout_.empty() && climb.start(base, holdout_.weights())) {
      const Vector before = holdout_.log_likelihoods(climb.best());
      climb.run(first_patience);
      found_.holdout = holdout_.compare(before, climb.best());
    }
    const bool goes_on = climb.has_started() && climb.start(climb.best().selection, {});
    if (!goes_on && !climb.start(base, {}))
      refuse("{}: the search cannot find the base model's optimum again. Give it more --draws.",
             candidates_.model.source);
    climb.run(last_patience);
  }

  void describe(Climb& climb, const Hurdle& hurdle) {
    const Trial& best = climb.best();
    FinishedModel finished = finished_model(candidates_, best.selection);
    found_.model = std::move(finished.model);
    names_ = std::move(finished.names);
    found_.rounds = climb.rounds();
    found_.notes.clear();
    if (!finished.lost_derived.empty()) {
      found_.notes.push_back(
          fmt::format("The model lacks the derived {}, whose parts were left out or now differ by segment.",
                      list_of(finished.lost_derived)));
    }
    found_.terms.clear();
    const Hurdle::Heights height = hurdle.heights(hurdle.added_in(best.selection));
    for (std::size_t index = 0; index < best.selection.size(); ++index) {
      const Term& term = best.selection.terms[index];
      if (candidates_.is_required(term)) continue;
      found_.terms.push_back({names_[index], candidates_.parents[term.parent].parameter.name,
                              candidates_.expression(term.segment), climb.round_of_entry(term),
                              best.evidence[index].statistic, height(term), best.evidence[index].design_effect});
    }
  }

  /// Estimates the model in full. That has a diagnosis and a more accurate integral, so it may still speak against a
  /// term.
  void confirm(Climb& climb, const Hurdle& hurdle) {
    report("estimating the model that was found");
    for (;;) {
      describe(climb, hurdle);
      estimate_found();
      const Search::Term* doubtful = find_doubtful();
      if (doubtful == nullptr) return;
      Selection rest = climb.best().selection;
      const auto position = std::ranges::find(names_, doubtful->name) - names_.begin();
      rest.terms.erase(rest.terms.begin() + position);
      rest.values.erase(rest.values.begin() + position);
      if (!climb.start(std::move(rest), {})) return;
    }
  }

  /// The latest term that the results give no error or a much smaller t, or else any if they have failed.
  [[nodiscard]] const Search::Term* find_doubtful() const {
    const auto is_doubtful = [&](const Search::Term& term) {
      const Estimate& own = *std::ranges::find(found_.results.parameters, term.name, &Estimate::name);
      const bool is_shift = !term.segment.empty();
      return own.status != Estimate::Status::estimated ||
             (is_shift && !(own.t() * own.t() > least_confirmed * term.needed));
    };
    const auto latest = std::find_if(found_.terms.rbegin(), found_.terms.rend(), is_doubtful);
    if (latest != found_.terms.rend()) return &*latest;
    return found_.results.converged || found_.terms.empty() ? nullptr : &found_.terms.back();
  }

  void report(const std::string& status) const {
    if (candidates_.options.on_status) candidates_.options.on_status(status);
  }

  /// Its two ends have the fit of a whole estimation.
  void trace_front(Trial& best) {
    report("fitting the smaller models");
    std::size_t parameters = best.selection.size();
    std::vector<Search::Size>& front =
        found_.front = {size_of(parameters, found_.results.log_likelihood, base_.sample_size)};
    for (const auto& [term, loss] : remove_in_turn(candidates_, best)) {
      front.back().term = names_[term];
      front.push_back(size_of(--parameters, -loss, base_.sample_size));
    }
    if (front.size() > 1) front.back() = size_of(parameters, base_.log_likelihood, base_.sample_size);
    std::ranges::reverse(front);
  }

  const SearchPlan& plan_;
  Candidates candidates_;
  Screen screen_;
  Holdout holdout_;
  Results base_;
  Search found_;
  std::vector<std::string> names_;  ///< Of the terms of the model that was found.
};

}  // namespace
}  // namespace searching

std::vector<ColumnRequest> columns_to_search(const Model& model) {
  std::vector<ColumnRequest> columns = columns_used(model);
  const std::vector<Model::Named> variables = searching::variable_formulas(model);
  const Formulas formulas = compile(model, nullptr, {variables});
  std::ranges::move(columns_used(formulas), std::back_inserter(columns));
  for (std::string& name : columns_below(formulas.graph, formulas.extras)) columns.push_back({std::move(name)});
  return columns;
}

Search search(const Model& model, const Table& table, const SearchPlan& plan, const Options& options) {
  searching::check(plan);
  resolve(options, model);
  if (options.bootstrap > 0 || !options.classes.empty())
    refuse("A search takes no bootstrap and no number of classes. Estimate the model that it finds with those.");
  const Stopwatch stopwatch;
  Search found = with_threads(options.threads, [&] { return searching::Searcher(model, table, plan, options).run(); });
  found.seconds = stopwatch.seconds();
  return found;
}

}  // namespace logsum
