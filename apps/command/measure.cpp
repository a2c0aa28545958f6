// The commands that measure logsum itself: study and profile.
#include "apps/command/command.hpp"

namespace logsum::command {
namespace {

struct Outputs {
  std::optional<std::string> json, html;

  explicit Outputs(Invocation& invocation) {
    invocation.output("json", json, "write the measurements");
    invocation.output("html", html, "write a page with plots");
  }

  template <class Measurements>
  void write(Invocation& invocation, const Measurements& measurements) const {
    invocation.clear_progress();
    if (json) write_file(*json, to_json(measurements));
    if (html) write_file(*html, to_html(measurements));
    invocation.print(to_text(measurements));
  }
};

}  // namespace

ExitCode run_study(Invocation& invocation) {
  StudyPlan plan;
  const Outputs outputs(invocation);
  std::optional<std::string> methods, batches, sweeps;
  bool searches = false;
  std::size_t trials = 100;
  invocation.option("method", "LIST", methods, "with commas (default: bfgs,newton,trust-region)");
  invocation.option("batch", "LIST", batches,
                    "with commas; fixed:ROWS sets a size (default: full,wma-abs:simple,wma-abs:complex,auto)");
  invocation.option("seeds", "N", plan.seeds, "runs of each (default: 20)");
  invocation.option("sweep", "LIST", sweeps, "vary window, threshold, count or factor, or all, one at a time");
  invocation.flag("search", searches, "search for the four WMA-ABS parameters that take the fewest epochs");
  invocation.option("trials", "N", trials, "sets of parameters that --search tries (default: 100)");
  invocation.data_options();
  invocation.threads_option();
  invocation.batch_options();
  const Model model = invocation.read_model(invocation.parse(1, 1)[0]);
  invocation.check_outputs();
  if (methods) plan.methods = split_list(*methods);
  if (batches) plan.batches = split_list(*batches);
  if (sweeps) plan.sweeps = split_list(*sweeps == "all" ? "window,threshold,count,factor" : *sweeps);
  plan.search_trials = searches ? trials : 0;
  plan.on_progress = [&](const std::string& status) { invocation.show_progress(status); };
  outputs.write(invocation, study(model, read_data(model, invocation.options), plan, invocation.options));
  return usable;
}

ExitCode run_profile(Invocation& invocation) {
  ProfilePlan plan;
  const Outputs outputs(invocation);
  std::string threads;
  invocation.option("threads", "LIST", threads, "with commas (default: 1, 2, 4 and so on up to all)");
  invocation.option("repeats", "N", plan.repeats, "runs with each number of threads (default: 5)");
  invocation.data_options();
  invocation.optimiser_options();
  const Model model = invocation.read_model(invocation.parse(1, 1)[0]);
  invocation.check_outputs();
  for (const std::string& count : split_list(threads))
    Invocation::assign(plan.threads.emplace_back(), count, "threads");
  if (!plan.threads.empty()) invocation.allow_threads(std::max<std::size_t>(1, std::ranges::max(plan.threads)));
  plan.on_progress = [&](const std::string& status) { invocation.show_progress(status); };
  const Profile measured = profile(model, plan, invocation.options);
  outputs.write(invocation, measured);
  return measured.converged ? usable : not_at_optimum;
}

}  // namespace logsum::command
