#include "engine/predict.hpp"

#include <algorithm>
#include <map>

#include "engine/design/labels.hpp"
#include "engine/estimate.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/inference/sample.hpp"
#include "engine/mixing/integration.hpp"
#include "engine/prediction/answers.hpp"
#include "engine/prediction/dependence.hpp"
#include "engine/prediction/posterior.hpp"
#include "engine/prediction/question.hpp"
#include "engine/prediction/surplus.hpp"
#include "engine/prediction/tables.hpp"
#include "engine/prediction/tastes.hpp"
#include "engine/prediction/trips.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace {

using optimize::Index;
using Forecasts = std::map<std::size_t, Forecast>;  // By component.

class Predictor {
 public:
  /// The results are null if the model's starting values are the coefficients.
  Predictor(Model model, const Results* results, const Table& table, const Question& question, const Options& options)
      : results_(results),
        question_(question),
        table_(table),
        interrupt_(options.interrupt),
        asked_(interpret(model, question, &table)),
        model_(with_values(fit_to(narrowed(std::move(model), question), table, answer_.notes), asked_.values)),
        given_draws_(given_draws(model_, options)),
        simulation_(simulation_for(model_, options, results)) {
    answer_.model = model_.name;
    answer_.converged = results == nullptr || results->converged;
    answer_.set = question.set;
    answer_.by = question.by.value_or("");
    answer_.total = question.total.value_or("");
    if (results != nullptr) simulation_.seed = results->options.seed;
    if (results != nullptr && asked_.values.empty() && question.given == nullptr)
      covariances_ = Covariances::of(*results);
    if (results != nullptr && !results->calibration.empty())
      note("The model is calibrated, so there are no intervals.");
    if (model_.choice.has_amounts()) note("Amounts are means over simulated errors, without intervals.");
    if (!model_.outcomes.empty()) note_reliances(compile(model_, &table));
  }

  Prediction predict() {
    if (question_.given != nullptr) condition_on(*question_.given);
    answer_scenario();
    if (asked_.has_settings()) answer_base();
    for (const Change& dummy : asked_.dummies) answer_dummy(dummy);
    if (question_.wants_trips) answer_trips();
    return std::move(answer_);
  }

 private:
  void note(std::string text) {
    if (std::ranges::count(answer_.notes, text) == 0) answer_.notes.push_back(std::move(text));
  }

  void note_reliances(Formulas formulas) {
    for (const auto& [reader, writer, column] : find_reliances(formulas)) {
      note(
          fmt::format("The prediction for {} takes {} as the data has it, not as {} is predicted. To carry a change "
                      "through both, simulate the changed data.",
                      title_of(formulas.parts[reader]), quote(column), title_of(formulas.parts[writer])));
    }
  }

  std::unique_ptr<Applied> apply(Scenario scenario, const Table& table, Observing observing = Observing::nothing) {
    auto applied = std::make_unique<Applied>(model_, std::move(scenario), table, observing, answer_.notes);
    if (results_ != nullptr && !question_.allows_new_labels)
      require_known_labels(model_, applied->design(), results_->labels, applied->scenario().settings);
    return applied;
  }

  [[nodiscard]] Setting setting_of(const Applied& applied) const { return {applied.design(), simulation_, interrupt_}; }

  [[nodiscard]] Query query(bool needs_slopes = false) const {
    const bool has_errors = covariances_.robust.size() > 0;
    return {.order = needs_slopes || has_errors ? Order::gradient : Order::value,
            .given = posterior_.get(),
            .errors = given_draws_.value_or(Query().errors)};
  }

  [[nodiscard]] Forecasts forecasts(const Applied& applied, Query own, const Vector* x = nullptr) const {
    Forecasts all;
    for (const std::size_t index : applied.predicted()) {
      all.emplace(index,
                  forecast(setting_of(applied), index, applied.names(index), x != nullptr ? *x : applied.x(), own));
      own.values_in_money = false;  // The model's choice is the first.
    }
    return all;
  }

  Answers answers(const Applied& applied, std::size_t index) {
    const Component& component = applied.design().components()[index];
    PredictedPart* part = &answer_;
    if (component.part().outcome != nullptr) {
      const auto known = std::ranges::find(answer_.outcomes, component.part().name(), &PredictedPart::name);
      part = known != answer_.outcomes.end() ? &*known
                                             : &answer_.outcomes.emplace_back(PredictedPart{component.part().name()});
    }
    return {applied.design(), component, applied.names(index), covariances_, *part};
  }

  void condition_on(const Table& earlier) {
    if (!compile(model_).is_mixed() || model_.data.panel.empty())
      refuse("--given needs a model with draws or classes, and data.panel to know the people by.");
    Model model = model_;
    model.data.keep.reset();
    earlier_ = std::make_unique<Applied>(fit_to(model, earlier, answer_.notes), Scenario{}, earlier,
                                         Observing::if_possible, answer_.notes);
    if (!earlier_->is_observed())
      refuse("--given: {} lacks the choices or outcomes to condition on.", earlier.source());
    earlier_likelihood_ = integrate_at(setting_of(*earlier_), given_draws_, earlier_->x());
    posterior_ = std::make_unique<Posterior>(*earlier_likelihood_, earlier_->x());
  }

  void note_known_people(const Design& design) {
    const Population population(design, simulation_);
    const auto known = kernels::sum_of(
        population.size(), [&](std::size_t person) { return posterior_->find(population, person) ? 1 : 0; });
    if (known == 0) refuse("--given: none of the people of {} is in {}.", table_.source(), question_.given->source());
    note(fmt::format("{} of {} people are predicted given their earlier choices, without intervals.",
                     grouped(static_cast<std::size_t>(known)), grouped(population.size())));
  }

  void answer_scenario() {
    const auto applied =
        apply(asked_.scenario, table_, asked_.has_settings() ? Observing::nothing : Observing::if_possible);
    const Design& design = applied->design();
    answer_.observations = design.observations().count;
    std::ranges::for_each(design.binding().notes(), [&](const std::string& text) { note(text); });
    if (const auto dropped = asked_.has_settings() ? note_dropped_rows(design) : std::nullopt) note(*dropped);
    if (posterior_) note_known_people(design);
    if (moves_people_between_classes(design))
      note(
          "The scenario moves people between classes, whose utilities cannot be compared. So the change in the mean "
          "logsum has no meaning.");
    require_names(*applied, question_);
    if (question_.surplus) check_surplus(*applied);
    Query own = query(!asked_.scenario.changes.empty());
    own.keeps_rows = question_.wants_rows;
    own.values_in_money = has_surplus_;
    scenario_ = forecasts(*applied, own);
    for (const auto& [index, found] : scenario_) answers(*applied, index).describe(found);
    if (has_surplus_ && model_.choice.has_amounts()) note_boundless_loss(*applied, own);
    answer_changes(*applied);
    if (question_.wants_rows) answer_.rows = tabulate_rows(*applied, scenario_, question_.ids);
    const auto likelihood =
        applied->is_observed() ? integrate_at(setting_of(*applied), given_draws_, applied->x()) : nullptr;
    // An answer that a person gives once is among the earlier ones already.
    const bool repeats_answers = posterior_ && std::ranges::any_of(model_.outcomes, &Model::Outcome::is_per_person);
    if (likelihood && !repeats_answers) validate(*likelihood, applied->x());
    if (question_.wants_people) answer_.people = tabulate_tastes(design, likelihood.get(), applied->x());
  }

  /// Each class's utilities have an arbitrary level, which then does not cancel.
  [[nodiscard]] bool moves_people_between_classes(const Design& design) const {
    return design.classes() > 1 && sets_membership(model_, asked_.scenario.settings);
  }

  void check_surplus(const Applied& applied) {
    const auto objection = moves_people_between_classes(applied.design())
                               ? std::optional<std::string>("the scenario moves people between classes")
                               : objection_to_surplus(applied.design(), applied.x());
    has_surplus_ = !objection;
    if (!objection) return;
    answer_.surplus = Estimate{"surplus"};
    note(fmt::format("There is no consumer surplus in {}: {}.", quote(question_.surplus.value()), *objection));
  }

  /// What people would pay to avoid a loss is always within their budget.
  void note_boundless_loss(const Applied& applied, Query own) {
    const std::size_t surplus = scenario_.at(0).quantities.surplus();
    if (!std::isnan(scenario_.at(0).whole.values[static_cast<Index>(surplus)])) return;
    own.values_return = true;
    const Forecast::Sums back = forecasts(applied, own).at(0).whole;
    note(fmt::format(
        "There is no mean compensating variation, because under some draws of the errors no reasonable sum makes up "
        "for the loss. The equivalent variation, which is what people would pay to avoid it, is {:.5g} on average.",
        back.values[static_cast<Index>(surplus)] / back.weight));
  }

  void answer_changes(const Applied& applied) {
    const std::vector<Change>& changes = asked_.scenario.changes;
    for (Index position = applied.x().size() - std::ssize(changes); const Change& change : changes) {
      Vector x = applied.x();
      x[position] = step_for(change, table_);
      const Forecasts shifted =
          covariances_.robust.size() > 0 || model_.choice.has_amounts() ? forecasts(applied, query(), &x) : Forecasts();
      for (const auto& [index, centre] : scenario_) {
        answers(applied, index)
            .add_slopes(change.request, change.is_relative, centre, shifted.empty() ? centre : shifted.at(index),
                        position, x[position]);
      }
      ++position;
    }
  }

  void validate(const Likelihood& likelihood, const Vector& x) {
    answer_.log_likelihood =
        posterior_ ? posterior_->log_likelihood(likelihood) : -likelihood.whole()->evaluate(x, Order::value).loss;
    if (std::isnan(answer_.log_likelihood)) refuse_undefined(likelihood.design(), x);
    answer_.null_log_likelihood = null_log_likelihood(likelihood.design());
  }

  /// A family of amounts finds the whole surplus in the scenario.
  [[nodiscard]] Scenario base_of(const Asked& asked) const {
    Scenario base = asked.with({});
    if (!has_surplus_ || model_.choice.has_amounts()) base.money.reset();
    return base;
  }

  void answer_base() {
    const auto applied = apply(base_of(asked_), table_);
    Query own = query();
    own.keeps_rows = question_.wants_rows;
    own.values_in_money = applied->scenario().money.has_value();
    const Forecasts base = forecasts(*applied, own);
    for (const auto& [index, found] : base)
      answers(*applied, index).add_base(scenario_.at(index), found, has_surplus_ && index == 0);
    if (answer_.rows) add_forecasts(*applied, base, "base_", *answer_.rows);
  }

  void answer_dummy(const Change& dummy) {
    const Forecasts without = forecasts(*apply(asked_.with_dummy(model_, dummy, 0), table_), query());
    const auto applied = apply(asked_.with_dummy(model_, dummy, 1), table_);
    for (const auto& [index, with] : forecasts(*applied, query()))
      answers(*applied, index).add_difference(dummy.request, with, without.at(index));
  }

  void answer_trips() {
    const Formula origin =
        question_.origin ? Formula{*question_.origin, "--origin"} : default_origin(model_, compile(model_, &table_));
    if (const auto moved = setting_behind(model_, origin, asked_.scenario.settings))
      refuse("A trip table goes by the base's origins, so its scenario cannot set {}. Change that in the data.",
             quote(*moved));
    const auto add = [&](const std::vector<Model::Named>& settings, const std::string& prefix) {
      const auto applied = apply({.settings = settings, .segment = origin}, table_);
      const Query own{.given = posterior_.get()};
      tabulate_trips(*applied, forecast(setting_of(*applied), 0, applied->names(0), applied->x(), own), prefix,
                     answer_);
    };
    add(asked_.scenario.settings, "");
    if (asked_.has_settings()) add({}, "base_");
  }

  const Results* results_;
  const Question& question_;
  const Table& table_;
  const std::atomic<bool>* interrupt_;
  Prediction answer_;
  Asked asked_;
  Model model_;
  std::optional<std::size_t> given_draws_;
  Simulation simulation_;
  Covariances covariances_;
  std::unique_ptr<Applied> earlier_;
  std::unique_ptr<Likelihood> earlier_likelihood_;
  std::unique_ptr<Posterior> posterior_;
  Forecasts scenario_;
  bool has_surplus_ = false;
};

}  // namespace

Prediction predict(const Results& results, const Table& table, const Question& question, const Options& options) {
  return with_threads(options.threads,
                      [&] { return Predictor(model_of(results), &results, table, question, options).predict(); });
}

Prediction predict(const Model& model, const Table& table, const Question& question, const Options& options) {
  return with_threads(options.threads, [&] {
    Model own = with_members(narrowed(model, {question.keep}), table);
    return Predictor(std::move(own), nullptr, table, question, options).predict();
  });
}

}  // namespace logsum
