#include "engine/estimate.hpp"

#include "engine/inference/conclude.hpp"
#include "engine/inference/sample.hpp"

#include "engine/estimation/bootstrap.hpp"
#include "engine/estimation/saved.hpp"
#include "engine/estimation/starts.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"

namespace logsum {

Results estimate_and_refit(const Model& model, const Table& table, const Options& options,
                           const std::function<void(const Refitter&, Results&)>& go_on) {
  Results results{
      .threads = granted_threads(options.threads), .options = resolve(options, model), .model = source_of(model)};
  Stopwatch stopwatch;
  const std::optional<std::size_t> given = given_draws(model, options);
  Options first = options;
  first.draws = first_draws(model, given);
  const Problem problem(model, table, first);
  results.options = resolve(options, problem.free_parameters());
  describe_sample(problem.design, results);
  results.seconds.prepare = stopwatch.lap();

  Solution solution = refine(problem, find_best_optimum(problem, options, results), given, options, results);
  if (problem.design.has_draws()) {
    results.simulation.draws =
        solution.refined ? std::lround(solution.refined->mean_nodes()) : given.value_or(problem.simulation.draws);
    results.simulation.is_chosen = !given;
  }
  // The starts were compared under the first few draws.
  const double gain =
      solution.refined && !results.optima.empty() ? -solution.outcome.point.loss - results.optima[0].log_likelihood : 0;
  for (Results::Optimum& optimum : results.optima) optimum.log_likelihood += gain;
  results.seconds.full_batch = stopwatch.lap() - results.seconds.minibatch;

  std::optional<Refitter> refitter;
  if (go_on && solution.outcome.stop == optimize::Stop::converged) refitter.emplace(problem, solution);
  conclude(problem, std::move(solution), results);
  Results::Seconds& seconds = results.seconds;
  seconds.errors = stopwatch.lap();
  seconds.read = table.seconds();
  seconds.estimate = seconds.prepare + seconds.minibatch + seconds.full_batch + seconds.errors;
  if (refitter && results.converged) go_on(*refitter, results);
  return results;
}

namespace {

Results run(const Model& model, const Table& table, const Options& options) {
  if (options.bootstrap == 0) return estimate_and_refit(model, table, options, {});
  return estimate_and_refit(model, table, options,
                            [&](const Refitter& refitter, Results& results) { bootstrap(refitter, options, results); });
}

Results run_each_class_count(const Model& model, const Table& table, const Options& options) {
  check_replicates(options.bootstrap);
  if (options.classes.empty()) return run(model, table, options);
  if (options.classes.size() == 1) return run(with_classes(model, options.classes[0]), table, options);
  std::vector<Model> models;
  for (const std::size_t count : options.classes) models.push_back(with_classes(model, count));
  std::optional<Results> best;
  std::vector<Results::ClassCount> counts;
  for (const Model& own : models) {
    Results results = estimate_and_refit(own, table, options, {});
    counts.push_back(
        {own.classes.count, results.log_likelihood, results.degrees_of_freedom, results.bic(), results.converged});
    const bool is_interrupted = results.stop == "interrupted";
    if (is_interrupted || !best ||
        std::pair(!results.converged, results.bic()) < std::pair(!best->converged, best->bic()))
      best = std::move(results);
    if (is_interrupted) break;
  }
  if (options.bootstrap > 0 && best.value().converged)
    best = run(with_classes(model, best.value().classes.size()), table, options);
  if (counts.size() > 1) best.value().class_counts = std::move(counts);
  return std::move(best.value());
}

}  // namespace

Results estimate(const Model& model, const Table& table, const Options& options) {
  return with_threads(options.threads, [&] { return run_each_class_count(model, table, options); });
}

Results estimate(const Model& model, const Options& options) {
  resolve(options, model);  // A mistyped option should not have to wait for the data.
  return estimate(model, read_data(model, options), options);
}

}  // namespace logsum
