#include "engine/estimation/problem.hpp"

#include <algorithm>

#include "engine/design/faults.hpp"
#include "engine/estimation/saved.hpp"
#include "engine/optimize/schedule.hpp"
#include "engine/optimize/step_rule.hpp"
#include "engine/results.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

void require_one_of(std::string_view option, const std::string& value, const std::vector<std::string>& known) {
  if (std::ranges::count(known, value) > 0) return;
  refuse("{} is not a known {}.{} There are {}.", quote(value), option, suggestion(value, known), list_of(known, 30));
}

optimize::WmaAbs resolve_wma_abs(const Options::Batches& given, std::size_t parameters) {
  const std::string preset = given.preset.value_or(parameters >= 50 ? "complex" : "simple");
  require_one_of("preset", preset, {"simple", "complex"});
  const optimize::WmaAbs paper{.count = preset == "complex" ? 2U : 1U};
  const optimize::WmaAbs chosen{given.window.value_or(paper.window), given.threshold.value_or(paper.threshold),
                                given.count.value_or(paper.count), given.factor.value_or(paper.factor)};
  if (chosen.window < 1 || chosen.count < 1) refuse("The window and the count must be at least 1.");
  if (!(chosen.threshold >= 0 && chosen.threshold < 1))
    refuse("The threshold is a fraction below 1: write 0.01 for 1 %.");
  if (!(chosen.factor > 1)) refuse("The factor must be above 1, or the batch would never grow.");
  return chosen;
}

}  // namespace

optimize::Settings resolve(const Options& options, const Model& model) {
  if (model.parameters.empty()) refuse("{} has no [parameters] to estimate.", model.source);
  return resolve(options, std::ranges::count(model.parameters, false, &Model::Parameter::fixed));
}

optimize::Settings resolve(const Options& options, std::size_t parameters) {
  require_one_of("method", options.method, optimize::method_names());
  require_one_of("batch schedule", options.batch, optimize::batch_names());
  const Options::Batches& batches = options.batches;
  if (options.batch != "wma-abs" &&
      (batches.preset || batches.window || batches.threshold || batches.count || batches.factor)) {
    refuse("A preset, window, threshold, count or factor applies only to --batch wma-abs.");
  }
  if (batches.size && options.batch != "wma-abs" && options.batch != "fixed")
    refuse("A batch size applies only to --batch wma-abs or fixed.");
  optimize::Settings settings{options.method,
                              options.batch,
                              batches.size.value_or(std::max<std::size_t>(100, 10 * parameters)),
                              resolve_wma_abs(batches, parameters),
                              options.max_epochs.value_or(options.batch == "fixed" ? 100 : 10'000),
                              options.seed};
  if (settings.batch_size < 1) refuse("The batch size must be at least 1.");
  if (!(settings.max_epochs >= 0 && std::isfinite(settings.max_epochs)))
    refuse("The limit on epochs must be a number that is not negative.");
  if (options.starts == 0U) refuse("The number of starts must be at least 1.");
  return settings;
}

Simulation simulation_for(const Model& model, const Options& options, const Results* earlier) {
  Simulation simulation{given_draws(model, options).value_or(1000), options.seed, {}};
  if (simulation.draws < 1 || simulation.draws > max_draws)
    refuse("The number of draws must be from 1 to {}.", grouped(max_draws));
  for (const Model::Draw& draw : model.draws) {
    simulation.signs.push_back(
        earlier != nullptr && std::ranges::count(earlier->simulation.flipped, draw.name) > 0 ? -1 : 1);
  }
  return simulation;
}

Vector start_of(const Design& design) {
  Vector start(design.parameters().size());
  std::ranges::transform(design.parameters(), start.begin(), &Model::Parameter::start);
  return start;
}

Problem::Problem(const Model& written, const Table& table, const Options& options)
    : model(options.start ? started_from(written, *options.start) : written),
      design(model, compile(model, &table), table, Design::Use::estimation, options.seed),
      simulation(simulation_for(model, options, options.start.get())),
      likelihood(make_likelihood({design, simulation, options.interrupt})),
      start(start_of(design)),
      space(make_space(*likelihood, start)) {}

optimize::Outcome Problem::fit(const optimize::Settings& settings, const Variation& variation,
                               const optimize::Observer& observe) const {
  const Vector& from = variation.start.size() > 0 ? variation.start : start;
  optimize::Space own = space;
  own.lower(variation.held) = own.upper(variation.held) = from(variation.held);
  if (variation.weights.empty()) return minimize(*likelihood, own, from, settings, observe);
  return minimize(*make_likelihood({design, simulation, likelihood->interrupt(), variation.weights}), own, from,
                  settings, observe);
}

void Problem::require_defined(const optimize::Outcome& outcome) const {
  if (outcome.stop == optimize::Stop::interrupted || std::isfinite(outcome.point.loss)) return;
  const bool is_at_start = outcome.stop == optimize::Stop::undefined_start;
  for (const Vector& x : {start, outcome.point.x}) {
    if (const auto why = explain_undefined(design, {x.data(), static_cast<std::size_t>(x.size())}))
      refuse("{}: the likelihood or its slope has no value {}: {}", model.source,
             x == start ? "at the starting values" : "where the data leads", *why);
  }
  if (!is_at_start) return;
  refuse(
      "{}: the likelihood or its slope has no value at the starting values. Look for a division by, or a log or root "
      "of, a parameter that starts at 0, a lambda that is not positive, or a negative share.",
      model.source);
}

}  // namespace logsum
