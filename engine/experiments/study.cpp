#include "engine/study.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include "engine/estimation/problem.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "engine/support/thinned.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace {

using optimize::Settings;
using optimize::WmaAbs;

struct Knob {
  std::string name;
  void (*turn)(WmaAbs&, double);
  std::vector<double> values;
};

const std::vector<Knob>& knobs() {
  static const std::vector<Knob> all{
      {"window", [](WmaAbs& w, double value) { w.window = std::lround(value); }, {1, 2, 5, 10, 20, 30, 50}},
      {"threshold", [](WmaAbs& w, double value) { w.threshold = value; }, {0.0001, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3}},
      {"count", [](WmaAbs& w, double value) { w.count = std::lround(value); }, {1, 2, 3, 4, 6, 8, 10}},
      {"factor", [](WmaAbs& w, double value) { w.factor = value; }, {1.1, 1.25, 1.5, 2, 3, 5, 10}}};
  return all;
}

const Knob& knob_called(const std::string& name) {
  const auto knob = std::ranges::find(knobs(), name, &Knob::name);
  if (knob == knobs().end()) refuse("{} cannot be swept. There are window, threshold, count and factor.", quote(name));
  return *knob;
}

Settings settings_for(std::size_t parameters, Options options, const std::string& method, const std::string& batch) {
  const std::size_t colon = batch.find(':');
  options.method = method;
  options.batch = batch.substr(0, colon);
  if (options.batch != "wma-abs")
    options.batches = {.size = options.batch == "fixed" ? options.batches.size : std::nullopt};
  if (colon == std::string::npos) return resolve(options, parameters);
  const std::string_view detail = std::string_view(batch).substr(colon + 1);
  if (options.batch == "wma-abs") {
    options.batches.preset = detail;
  } else if (std::from_chars(detail.begin(), detail.end(), options.batches.size.emplace()).ptr != detail.end()) {
    refuse("{} is not a schedule. Write wma-abs:simple, wma-abs:complex or fixed:ROWS.", quote(batch));
  }
  return resolve(options, parameters);
}

class Experiment {
 public:
  Experiment(const Problem& problem, const StudyPlan& plan) : problem_(problem), plan_(plan) {}

  [[nodiscard]] Study::Runs repeat(const std::string& batch, const Settings& settings, std::size_t seeds) const {
    Study::Runs runs{batch, settings};
    for (Settings each = settings; each.seed - settings.seed < seeds; ++each.seed) {
      if (plan_.on_progress)
        plan_.on_progress(fmt::format("{} with {}, run {}", settings.method, batch, each.seed - settings.seed + 1));
      const optimize::Outcome outcome = problem_.fit(each);
      problem_.require_defined(outcome);
      if (outcome.stop == optimize::Stop::interrupted) throw Interrupted();
      runs.converged += outcome.stop == optimize::Stop::converged ? 1 : 0;
      runs.epochs.values.push_back(outcome.epochs);
      runs.passes.values.push_back(outcome.passes);
      runs.seconds.values.push_back(outcome.minibatch_seconds + outcome.full_batch_seconds);
      runs.log_likelihood.values.push_back(-outcome.point.loss);
    }
    return runs;
  }

  /// The traced run is an extra one, which also warms up the timed ones.
  [[nodiscard]] Study::Cell cell(const std::string& batch, const Settings& settings) const {
    Thinned<std::pair<optimize::Iteration, Vector>> points(120);
    static_cast<void>(problem_.fit(settings, {}, [&](const optimize::Iteration& iteration, const Vector& x) {
      points.add({iteration, x});
    }));
    Study::Cell result{repeat(batch, settings, plan_.seeds), {}, {}};
    for (const auto& [iteration, x] : points.take()) {
      result.trace.push_back(iteration);
      result.full_log_likelihoods.push_back(-problem_.likelihood->whole()->evaluate(x, Order::value).loss);
    }
    return result;
  }

  [[nodiscard]] Study::Sweep sweep(const Knob& knob, Settings settings) const {
    Study::Sweep result{settings.method, knob.name, knob.values, {}};
    for (const double value : knob.values) {
      knob.turn(settings.wma_abs, value);
      result.runs.push_back(repeat("wma-abs", settings, plan_.seeds));
    }
    return result;
  }

  /// A random search for the fewest epochs, log-uniform over the range that the sweeps cover.
  [[nodiscard]] Study::Runs search(const Settings& first) const {
    constexpr std::size_t seeds_per_trial = 5;
    Settings trial = first;
    trial.seed += plan_.seeds;
    Settings best = first;
    double fewest = HUGE_VAL;
    for (std::size_t attempt = 0; attempt < plan_.search_trials; ++attempt) {
      const Study::Runs runs = repeat("wma-abs", trial, seeds_per_trial);
      if (runs.converged == seeds_per_trial && runs.epochs.mean() < fewest) {
        fewest = runs.epochs.mean();
        best.wma_abs = trial.wma_abs;
        trial.max_epochs = std::min(first.max_epochs, 1.5 * fewest + 1);  // Some sets would hardly ever grow the batch.
      }
      for (const Knob& knob : knobs()) {
        const double u = unit_fraction(mix(mix(first.seed, attempt), knob.name));
        knob.turn(trial.wma_abs, knob.values.front() * std::pow(knob.values.back() / knob.values.front(), u));
      }
    }
    return repeat("wma-abs", best, plan_.seeds);
  }

 private:
  const Problem& problem_;
  const StudyPlan& plan_;
};

Study run(const Model& model, const Table& table, const StudyPlan& plan, const Options& options) {
  const Problem problem(model, table, options);
  const Experiment experiment(problem, plan);
  Study result{model.name, problem.design.observations().count, problem.design.parameters().size(), plan.seeds,
               granted_threads(options.threads)};
  for (const std::string& method : plan.methods) {
    for (const std::string& batch : plan.batches)
      result.cells.push_back(experiment.cell(batch, settings_for(problem.free_parameters(), options, method, batch)));
    const Settings wma_abs = settings_for(problem.free_parameters(), options, method, "wma-abs");
    for (const std::string& name : plan.sweeps) result.sweeps.push_back(experiment.sweep(knob_called(name), wma_abs));
    if (plan.search_trials > 0) result.searches.push_back(experiment.search(wma_abs));
  }
  return result;
}

}  // namespace

double Spread::mean() const {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double Spread::deviation() const {
  const double centre = mean();
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return values.size() < 2 ? 0 : std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double Spread::median() const {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

Study study(const Model& model, const Table& table, const StudyPlan& plan, const Options& options) {
  if (plan.seeds == 0 || plan.methods.empty() || plan.batches.empty())
    refuse("A study needs at least one method, one schedule and one seed.");

  for (const std::string& method : plan.methods) {
    for (const std::string& batch : plan.batches) settings_for(model.parameters.size(), options, method, batch);
  }
  resolve({}, model);
  std::ranges::for_each(plan.sweeps, knob_called);
  return with_threads(options.threads, [&] { return run(model, table, plan, options); });
}

}  // namespace logsum
