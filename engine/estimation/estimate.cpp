#include "engine/estimate.hpp"

#include "engine/inference/conclude.hpp"
#include "engine/inference/sample.hpp"

#include "engine/estimation/saved.hpp"
#include "engine/estimation/starts.hpp"
#include "engine/model/columns.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace {

Results run(const Model& model, const Table& table, const Options& options) {
  Results results{
      .threads = granted_threads(options.threads), .options = resolve(options, model), .model = source_of(model)};
  Stopwatch stopwatch;
  const Problem problem(model, table, options);
  results.options = resolve(options, problem.free_parameters());
  describe_sample(problem.design, results);
  if (problem.design.is_mixed()) results.simulation.draws = problem.simulation.draws;
  results.seconds.prepare = stopwatch.lap();

  optimize::Outcome outcome = find_best_optimum(problem, options, results);
  results.seconds.full_batch = stopwatch.lap() - results.seconds.minibatch;

  conclude(problem, std::move(outcome), results);
  Results::Seconds& seconds = results.seconds;
  seconds.errors = stopwatch.lap();
  seconds.read = table.seconds();
  seconds.estimate = seconds.prepare + seconds.minibatch + seconds.full_batch + seconds.errors;
  return results;
}

}  // namespace

std::vector<ColumnRequest> columns_used(const Model& model) {
  std::vector<ColumnRequest> columns = columns_used(compile(model));
  // A simulation keeps these too, or the model would refuse it.
  for (const auto& codes : model.data.missing) {
    if (!codes.first.empty()) columns.push_back({codes.first});
  }
  return columns;
}

Table read_data(const Model& model, const std::vector<ColumnRequest>& columns, const Options& options) {
  if (model.data.file.empty()) refuse("{} names no data file. Set data.file, or give --data.", model.source);
  return with_threads(options.threads,
                      [&] { return read_table(model.data.file, columns, model.data.dialect, options.interrupt); });
}

Table read_data(const Model& model, const Options& options) { return read_data(model, columns_used(model), options); }

Results estimate(const Model& model, const Table& table, const Options& options) {
  return with_threads(options.threads, [&] { return run(model, table, options); });
}

Results estimate(const Model& model, const Options& options) {
  resolve(options, model);  // A mistyped option should not have to wait for the data.
  return estimate(model, read_data(model, options), options);
}

}  // namespace logsum
