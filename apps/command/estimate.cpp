#include <boost/algorithm/string/split.hpp>

#include "apps/command/command.hpp"
#include "engine/support/text.hpp"

namespace logsum::command {

ExitCode run_estimate(Invocation& invocation) {
  Options& options = invocation.options;
  std::optional<std::string> json, html, table, start, classes;
  invocation.output("json", json, "write the results file");
  invocation.output("html", html, "write the report as a page");
  invocation.output("table", table, "write the estimates as .csv, .md, .html or .tex");
  std::optional<std::size_t> digits;
  invocation.option("digits", "N", digits, "significant digits in the table");
  invocation.data_options();
  invocation.threads_option();
  invocation.option("start", "RESULTS", start, "start from the values in a results file");
  invocation.option("starts", "N", options.starts,
                    "run this many starts in full (default: as many as the model needs, screened)");
  invocation.option("classes", "K,...", classes, "the number of latent classes; of several, the best by BIC is kept");
  invocation.option("bootstrap", "N", options.bootstrap, "add errors and intervals from this many resamples");
  invocation.optimiser_options();
  const Model model = invocation.read_model(invocation.parse(1, 1)[0]);
  std::vector<std::string> counts;
  if (classes) boost::split(counts, *classes, [](char c) { return c == ','; });
  for (const std::string& count : counts) Invocation::assign(options.classes.emplace_back(), count, "classes");
  if (start) options.start = std::make_shared<Results>(invocation.read_results(*start));
  if (table) check_table(*table, digits);  // Refuses an unknown format now, not after the run.
  invocation.check_outputs();
  options.on_progress = [&](const optimize::Iteration& now) {
    invocation.show_progress(fmt::format("iteration {}  epochs {:.2f}  batch {:.3g} %  log likelihood {:.2f}  {:.0f} s",
                                         now.number, now.epochs, 100 * now.share, -now.loss, now.seconds));
  };
  options.on_status = [&](const std::string& status) { invocation.show_progress(status); };

  const Results results = estimate(model, options);
  invocation.clear_progress();
  if (json) write_file(*json, to_json(results));
  if (html) write_file(*html, to_html(results));
  if (table) write_file(*table, to_table(results, *table, digits));
  invocation.print(to_text(results));
  for (const std::string& problem : results.problems) fmt::print(stderr, "logsum: {}\n", problem);
  return results.converged && results.bootstrap.replicates == options.bootstrap ? usable : not_at_optimum;
}

}  // namespace logsum::command
