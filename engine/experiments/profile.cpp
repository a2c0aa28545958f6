#include "engine/profile.hpp"

#include <set>

#include "engine/estimate.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"
#include "kernels/targets.hpp"

namespace logsum {
namespace {

enum StageIndex : std::size_t {
  reading,
  preparing,
  minibatch_phase,
  full_batch_phase,
  measuring_errors,
  whole_run,
  one_pass
};

std::set<std::size_t> thread_counts(const ProfilePlan& plan) {
  std::set<std::size_t> counts{1};
  for (const std::size_t threads : plan.threads) counts.insert(granted_threads(threads));
  for (std::size_t threads = 2; plan.threads.empty() && threads < 2 * granted_threads(0); threads *= 2)
    counts.insert(std::min(threads, granted_threads(0)));
  return counts;
}

void time_estimation(const Model& model, const Options& options, std::size_t position, Profile& profile) {
  const Table table = read_data(model, options);
  const Results results = estimate(model, table, options);
  check_interrupt(options.interrupt);
  const Results::Seconds& s = results.seconds;
  for (std::size_t stage = 0;
       const double seconds : {s.read, s.prepare, s.minibatch, s.full_batch, s.errors, s.read + s.estimate}) {
    profile.stages[stage++].timings[position].seconds.values.push_back(seconds);
  }
  profile.observations = results.observations;
  profile.parameters = results.parameters.size();
  profile.converged = results.converged;
  for (Profile::Stage& stage : profile.stages) stage.rows = static_cast<double>(results.observations);
  profile.stages[reading].rows = static_cast<double>(table.rows());
  profile.stages[reading].bytes = static_cast<double>(file_size(model.data.file));
}

void time_passes(const Model& model, const Options& options, std::size_t repeats, Profile::Stage& stage) {
  const Table table = read_data(model, options);
  const auto problem = with_threads(0, [&] { return std::make_unique<Problem>(model, table, options); });
  if (const Packing& packing = problem->design.components()[0].packing(); problem->design.is_one_logit()) {
    stage.bytes = packing.bytes;
    stage.flops = packing.hessian_flops();
  }
  const auto whole = problem->likelihood->whole();
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    for (Profile::Timing& timing : stage.timings) {
      timing.seconds.values.push_back(with_threads(timing.threads, [&] {
        // Short passes are timed in a row, once the threads are awake, as they run in an estimation.
        Stopwatch stopwatch;
        static_cast<void>(whole->evaluate(problem->start, Order::hessian));
        if (stopwatch.seconds() > 0.1) return stopwatch.seconds();
        int passes = 0;
        for (stopwatch.lap(); passes == 0 || stopwatch.seconds() < 0.02; ++passes)
          static_cast<void>(whole->evaluate(problem->start, Order::hessian));
        return stopwatch.seconds() / passes;
      }));
    }
  }
}

}  // namespace

Profile profile(const Model& model, const ProfilePlan& plan, const Options& options) {
  resolve(options, model);
  if (plan.repeats == 0) refuse("A profile needs at least one repeat.");
  if (model.data.file == "-" || is_fifo(model.data.file))
    refuse("A profile reads the data many times, so it needs a file, not a pipe.");
  Profile result{.model = model.name, .available_threads = available_threads(), .simd = kernels::simd_targets()[0]};
  std::vector<Profile::Timing> timings;
  for (const std::size_t threads : thread_counts(plan)) timings.push_back({threads, {}});
  for (const char* name : {"read", "prepare", "minibatch phase", "full-batch phase", "errors", "total", "one pass"})
    result.stages.push_back({name, timings});

  // The thread counts take turns, so that a machine that drifts affects them alike.
  Options each = options;
  for (std::size_t repeat = 0; repeat < plan.repeats; ++repeat) {
    for (std::size_t position = 0; position < timings.size(); ++position) {
      each.threads = timings[position].threads;
      if (plan.on_progress)
        plan.on_progress(fmt::format("run {} of {} with {} threads", repeat + 1, plan.repeats, each.threads));
      time_estimation(model, each, position, result);
    }
  }
  time_passes(model, options, plan.repeats, result.stages[one_pass]);
  for (Profile::Stage& stage : result.stages) {
    for (Profile::Timing& timing : stage.timings)
      timing.speedup = stage.timings[0].seconds.median() / timing.seconds.median();
  }
  return result;
}

}  // namespace logsum
