#include "engine/predict.hpp"

#include "engine/design/census.hpp"
#include "engine/estimate.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/inference/errors.hpp"
#include "engine/prediction/scenario.hpp"
#include "engine/prediction/tables.hpp"
#include "engine/support/text.hpp"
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

class Predictor {
 public:
  Predictor(const Results& results, const Table& table, const Question& question, const Options& options)
      : question_(question),
        table_(table),
        interrupt_(options.interrupt),
        model_(with_named_alternatives(fit_to(model_for(results, question), table, !question.set.empty()), table)),
        simulation_(simulation_for(model_, options, &results)),
        covariances_(Covariances::of(results)),
        answer_{.model = results.model.name, .converged = results.converged, .set = question.set} {
    simulation_.seed = results.options.seed;
  }

  Prediction predict() {
    const Forecast scenario = apply(parse_settings(question_.set));
    answer_.outcome = outcome(scenario.means, scenario.gradients);
    if (!question_.set.empty()) {
      const Design design(model_, compile(model_), table_, Design::Use::prediction);
      const Forecast base = forecast(design, simulation_, start_of(model_), order_, interrupt_);
      answer_.base = outcome(base.means, base.gradients);
      answer_.change =
          outcome(scenario.means - base.means, scenario.gradients.topRows(base.gradients.rows()) - base.gradients);
    }
    return std::move(answer_);
  }

 private:
  Forecast apply(const std::vector<Model::Named>& settings) {
    Model model = model_;
    Formulas formulas = compile_scenario(model, settings, question_.elasticities);
    const Design design(model, std::move(formulas), table_, Design::Use::prediction);
    const Situations& situations = design.situations();
    answer_.observations = situations.count;
    answer_.total_weight = situations.total_weight;
    std::ranges::copy(design.binding().notes(), std::back_inserter(answer_.notes));
    const std::size_t set_size =
        situations.is_long() ? situations.rows.size() / situations.count : model.alternatives.size();
    has_intervals_ = set_size <= largest_set_with_intervals || !model.is_labelled();
    order_ = has_intervals_ || !question_.elasticities.empty() ? Order::gradient : Order::value;

    const Vector x = start_of(model);
    Forecast result = forecast(design, simulation_, x, order_, interrupt_);
    for (std::size_t index = 0; index < question_.elasticities.size(); ++index) add_elasticity(design, result, index);
    if (model.data.choice) validate(design, x);
    if (question_.wants_rows) answer_.rows = tabulate_rows(design, result, question_.ids);
    if (question_.wants_people) answer_.people = tabulate_people(design, simulation_, x, interrupt_);
    return result;
  }

  [[nodiscard]] Estimate estimate(std::string name, double value, const Vector& gradient) const {
    return covariances_.estimate(std::move(name), value,
                                 gradient.head(std::min(gradient.size(), covariances_.robust.rows())));
  }

  [[nodiscard]] Prediction::Outcome outcome(const Vector& means, const Matrix& gradients) const {
    Prediction::Outcome result;
    Index column = 0;
    for (const Model::Alternative& alternative : model_.alternatives) {
      result.shares.push_back(estimate(alternative.name, means[column], gradients.col(column)));
      ++column;
    }
    result.logsum = estimate("logsum", means[column], gradients.col(column));
    return result;
  }

  /// The elasticity ∂ ln S / ∂t is exact. Its gradient, which only the interval needs, is a difference of exact ones.
  void add_elasticity(const Design& design, const Forecast& centre, std::size_t index) {
    constexpr double step = 1e-4;
    const auto growth = static_cast<Index>(model_.parameters.size() + index);
    const auto log_gradients = [&](const Forecast& at) -> Matrix {
      return at.gradients * at.means.cwiseInverse().asDiagonal();
    };
    const auto shifted = [&](double t) {
      Vector x = start_of(design.model());
      x[growth] = t;
      return log_gradients(forecast(design, simulation_, x, Order::gradient, interrupt_));
    };
    const Matrix gradients =
        has_intervals_ ? Matrix((shifted(step) - shifted(-step)) / (2 * step)) : Matrix(0, centre.means.size());
    answer_.elasticities.push_back(
        {question_.elasticities[index], outcome(log_gradients(centre).row(growth), gradients).shares});
  }

  void validate(const Design& design, const Vector& x) {
    const Census census = take_census(design);
    answer_.log_likelihood = -make_likelihood(design, simulation_, interrupt_)->whole()->evaluate(x, Order::value).loss;
    answer_.null_log_likelihood = census.null_log_likelihood;
    for (const Census::Alternative& alternative : census.alternatives)
      answer_.observed.push_back(alternative.chosen_weight);
  }

  const Question& question_;
  const Table& table_;
  const std::atomic<bool>* interrupt_;
  Model model_;
  Simulation simulation_;
  Covariances covariances_;
  bool has_intervals_ = true;
  Order order_ = Order::gradient;
  Prediction answer_;
};

}  // namespace

std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question) {
  Model model = model_for(results, question);
  model.data.cluster.reset();
  std::vector<ColumnRequest> columns = columns_used(model);
  const std::vector<Model::Named> settings = parse_settings(question.set);
  for (const ColumnRequest& column : columns_used(compile_scenario(model, settings, {}))) columns.push_back(column);
  for (const std::string& id : question.ids) columns.push_back({id, true});
  return columns;
}

Prediction predict(const Results& results, const Table& table, const Question& question, const Options& options) {
  return with_threads(options.threads, [&] { return Predictor(results, table, question, options).predict(); });
}

}  // namespace logsum
