#include <fmt/format.h>

#include "apps/command/command.hpp"

namespace logsum::command {

ExitCode run_search(Invocation& invocation) {
  Options& options = invocation.options;
  SearchPlan plan;
  std::optional<std::string> out, json, html;
  invocation.output("out", out, "write the model that is found");
  invocation.output("json", json, "write the terms, and the fit of each size");
  invocation.output("html", html, "write the report as a page");
  invocation.option("criterion", "NAME", plan.criterion,
                    "bic (the default), or aic, which lets many terms in by chance");
  invocation.option("max-parameters", "N", plan.max_parameters, "the most in the model, with those of the base");
  invocation.option("holdout", "SHARE", plan.holdout, "of the clusters, that the first rounds do not see (20%)");
  invocation.data_options();
  invocation.threads_option();
  const Model model = invocation.read_model(invocation.parse(1, 1)[0]);
  invocation.check_outputs();
  options.on_status = [&](const std::string& status) { invocation.show_progress(status); };

  const Search found = search(model, read_data(model, columns_to_search(model), options), plan, options);
  invocation.clear_progress();
  if (out) write_file(*out, to_toml(found, *out));
  if (json) write_file(*json, to_json(found));
  if (html) write_file(*html, to_html(found));
  invocation.print(to_text(found));
  if (found.is_interrupted) fmt::print(stderr, "logsum: interrupted. The model is the best so far.\n");
  for (const std::string& problem : found.results.problems) fmt::print(stderr, "logsum: {}\n", problem);
  return found.results.converged ? usable : not_at_optimum;
}

}  // namespace logsum::command
