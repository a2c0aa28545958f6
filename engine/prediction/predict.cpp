#include "engine/predict.hpp"

#include "engine/design/census.hpp"
#include "engine/design/labels.hpp"
#include "engine/estimate.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/inference/errors.hpp"
#include "engine/inference/sample.hpp"
#include "engine/mixing/integration.hpp"
#include "engine/model/columns.hpp"
#include "engine/prediction/applying.hpp"
#include "engine/prediction/dependence.hpp"
#include "engine/prediction/scenario.hpp"
#include "engine/prediction/tables.hpp"
#include "engine/prediction/tastes.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace {

/// Each share's interval takes a pass of its own, so larger choice sets go without.
constexpr std::size_t largest_set_with_intervals = 64;

Model model_for(const Results& results, const Question& question) {
  Model model = model_of(results);
  if (question.keep) model.replace_keep(*question.keep);
  return model;
}

bool is_predicted(const Component& component) {
  return component.family().traits().predicts != Family::Predicts::nothing && !component.blueprint().is_continuation();
}

bool has_intervals(const Component& component) {
  const Situations& all = component.situations();
  const std::size_t set_size = all.is_long() ? all.rows.size() / all.count : component.terms().indices.size();
  return set_size <= largest_set_with_intervals || all.is_unlabelled();
}

std::vector<double> observed_in(const Design& design, const Component& component) {
  const Situations& all = component.situations();
  if (!component.part().is_observed) return {};
  if (all.observed == Situations::Observed::level) return component.blueprint().levels.weights;
  if (!component.part().choice) {
    const auto values = design.binding().evaluate(component.part().keys.at("observed").nodes[0], all.rows);
    return {kernels::sum_of(all.count, [&](std::size_t own) { return all.weight_of(own) * values[own]; })};
  }
  std::vector<double> counts;
  for (const Census::Alternative& alternative : take_census(component).alternatives)
    counts.push_back(alternative.chosen_weight);
  return counts;
}

class Predictor {
 public:
  Predictor(const Results& results, const Table& table, const Question& question, const Options& options)
      : results_(results),
        question_(question),
        table_(table),
        interrupt_(options.interrupt),
        model_(with_named_alternatives(fit_to(model_for(results, question), table, answer_.notes), table)),
        given_draws_(given_draws(model_, options)),
        simulation_(simulation_for(model_, options, &results)),
        covariances_(Covariances::of(results)) {
    answer_.model = results.model.name;
    answer_.converged = results.converged;
    answer_.set = question.set;
    simulation_.seed = results.options.seed;
    if (!model_.outcomes.empty()) note_reliances(compile(model_, &table));
  }

  Prediction predict() {
    const std::vector<Forecast> scenario = apply(parse_settings(question_.set));
    if (!question_.set.empty()) add_base(scenario);
    return std::move(answer_);
  }

 private:
  void note_reliances(Formulas formulas) {
    for (const auto& [reader, writer, column] : find_reliances(formulas)) {
      answer_.notes.push_back(
          fmt::format("The prediction for {} takes {} as the data has it, not as {} is predicted. To carry a change "
                      "through both, simulate the changed data.",
                      title_of(formulas.parts[reader]), quote(column), title_of(formulas.parts[writer])));
    }
  }

  [[nodiscard]] std::unique_ptr<Design> design_for(Model& model, const std::vector<Model::Named>& settings,
                                                   const std::vector<std::string>& elasticities) {
    Formulas formulas = compile_scenario(model, &table_, settings, elasticities);
    choose_observed(formulas, table_, question_.set.empty() ? Observing::if_possible : Observing::nothing,
                    answer_.notes);
    if (formulas.parts.empty())
      refuse(
          "{}: a custom outcome predicts nothing. It only gives a log likelihood, for data with all its columns and no "
          "scenario.",
          model.source);
    auto design = std::make_unique<Design>(model, std::move(formulas), table_, Design::Use::prediction);
    if (!question_.allows_new_labels) require_known_labels(*design, results_.labels, settings);
    return design;
  }

  PredictedPart& part_for(const Component& component) {
    if (component.part().outcome == nullptr) return answer_;
    const auto known = std::ranges::find(answer_.outcomes, component.part().name(), &PredictedPart::name);
    return known != answer_.outcomes.end() ? *known
                                           : answer_.outcomes.emplace_back(PredictedPart{component.part().name()});
  }

  /// By component. It is empty for one that predicts nothing.
  [[nodiscard]] std::vector<Forecast> forecasts(const Design& design, bool needs_slopes) const {
    std::vector<Forecast> all(design.components().size());
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Component& component = design.components()[index];
      const Order order = needs_slopes || has_intervals(component) ? Order::gradient : Order::value;
      if (is_predicted(component))
        all[index] = forecast({design, simulation_, interrupt_}, index, start_of(design), order);
    }
    return all;
  }

  std::vector<Forecast> apply(const std::vector<Model::Named>& settings) {
    Model model = model_;
    const std::unique_ptr<Design> design = design_for(model, settings, question_.elasticities);
    answer_.observations = design->observations().count;
    std::ranges::copy(design->binding().notes(), std::back_inserter(answer_.notes));
    if (auto note = note_dropped_rows(*design, settings.size())) answer_.notes.push_back(std::move(*note));

    std::vector<Forecast> all = forecasts(*design, !question_.elasticities.empty());
    for (std::size_t index = 0; index < all.size(); ++index) {
      if (is_predicted(design->components()[index])) describe(*design, index, all[index]);
    }
    const std::vector<Formulas::Part>& parts = design->formulas().parts;
    const bool is_whole = parts.size() == model.outcomes.size() + (model.choice.exists() ? 1 : 0);
    const bool is_observed = is_whole && std::ranges::all_of(parts, &Formulas::Part::is_observed);
    const std::unique_ptr<Likelihood> likelihood =
        is_observed ? integrate_at({*design, simulation_, interrupt_}, given_draws_, start_of(*design)) : nullptr;
    if (likelihood) validate(*likelihood);
    if (question_.wants_rows) answer_.rows = tabulate_rows(*design, all, question_.ids);
    if (question_.wants_people) answer_.people = tabulate_tastes(*design, likelihood.get(), start_of(*design));
    return all;
  }

  void describe(const Design& design, std::size_t index, const Forecast& own) {
    const Component& component = design.components()[index];
    PredictedPart& part = part_for(component);
    part.is_mean = component.family().traits().predicts == Family::Predicts::mean;
    part.observations = component.situations().count;
    part.total_weight = own.total_weight;
    part.outcome = outcome(component, own.means, own.gradients);
    part.observed = observed_in(design, component);
    for (std::size_t request = 0; request < question_.elasticities.size(); ++request)
      part.elasticities.push_back(elasticity(design, index, own, request));
  }

  void add_base(const std::vector<Forecast>& scenario) {
    Model model = model_;
    const std::unique_ptr<Design> design = design_for(model, {}, {});
    const std::vector<Forecast> all = forecasts(*design, false);
    for (std::size_t index = 0; index < all.size(); ++index) {
      const Component& component = design->components()[index];
      if (!is_predicted(component)) continue;
      const Forecast& base = all[index];
      PredictedPart& part = part_for(component);
      part.base = outcome(component, base.means, base.gradients);
      part.change = outcome(component, scenario[index].means - base.means,
                            scenario[index].gradients.topRows(base.gradients.rows()) - base.gradients);
    }
  }

  [[nodiscard]] Estimate estimate(std::string name, double value, const Vector& gradient) const {
    return covariances_.estimate(std::move(name), value,
                                 gradient.head(std::min(gradient.size(), covariances_.robust.rows())));
  }

  [[nodiscard]] Prediction::Outcome outcome(const Component& component, const Vector& means,
                                            const Matrix& gradients) const {
    Prediction::Outcome result;
    Index column = 0;
    for (std::string& name : quantities(component)) {
      result.shares.push_back(estimate(std::move(name), means[column], gradients.col(column)));
      ++column;
    }
    result.logsum = estimate("logsum", means[column], gradients.col(column));
    return result;
  }

  /// The elasticity ∂ ln S / ∂t is exact. Its gradient, which only the interval needs, is a difference of exact ones.
  [[nodiscard]] Prediction::Elasticity elasticity(const Design& design, std::size_t index, const Forecast& centre,
                                                  std::size_t request) const {
    constexpr double step = 1e-4;
    const Component& component = design.components()[index];
    const auto growth = static_cast<Index>(results_.parameters.size() + request);
    const auto log_gradients = [&](const Forecast& at) -> Matrix {
      return at.gradients * at.means.cwiseInverse().asDiagonal();
    };
    const auto shifted = [&](double t) {
      Vector x = start_of(design);
      x[growth] = t;
      return log_gradients(forecast({design, simulation_, interrupt_}, index, x, Order::gradient));
    };
    const Matrix gradients = has_intervals(component) ? Matrix((shifted(step) - shifted(-step)) / (2 * step))
                                                      : Matrix(0, centre.means.size());
    return {question_.elasticities[request], outcome(component, log_gradients(centre).row(growth), gradients).shares};
  }

  void validate(const Likelihood& likelihood) {
    const Design& design = likelihood.design();
    const Vector x = start_of(design);
    answer_.log_likelihood = -likelihood.whole()->evaluate(x, Order::value).loss;
    if (std::isnan(answer_.log_likelihood)) refuse_undefined(design, x);
    answer_.null_log_likelihood = null_log_likelihood(design);
  }

  const Results& results_;
  const Question& question_;
  const Table& table_;
  const std::atomic<bool>* interrupt_;
  Prediction answer_;
  Model model_;
  std::optional<std::size_t> given_draws_;
  Simulation simulation_;
  Covariances covariances_;
};

}  // namespace

std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question) {
  Model model = model_for(results, question);
  model.data.cluster.clear();
  std::vector<ColumnRequest> columns = columns_used(model);
  const std::vector<Model::Named> settings = parse_settings(question.set);
  if (!settings.empty()) {
    const Formulas scenario = compile(model, nullptr, settings);
    for (std::string& name : columns_below(scenario.graph, scenario.extras)) columns.push_back({std::move(name)});
  }
  for (const std::string& id : question.ids) columns.push_back({id, true});
  return columns;
}

Prediction predict(const Results& results, const Table& table, const Question& question, const Options& options) {
  return with_threads(options.threads, [&] { return Predictor(results, table, question, options).predict(); });
}

}  // namespace logsum
