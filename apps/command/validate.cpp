// The commands that check a model: validate and test.
#include <fmt/format.h>

#include <limits>

#include "apps/command/command.hpp"

namespace logsum::command {

ExitCode run_validate(Invocation& invocation) {
  Options& options = invocation.options;
  std::optional<std::string> json, start;
  std::size_t folds = 10;
  invocation.option("folds", "K", folds, "the parts that the clusters, people or observations are dealt into (10)");
  invocation.output("json", json, "write each fold's fit, and their sum");
  invocation.data_options();
  invocation.threads_option();
  invocation.option("start", "RESULTS", start, "start from the values in a results file");
  const Model model = invocation.read_model(invocation.parse(1, 1)[0]);
  if (start) options.start = std::make_shared<Results>(invocation.read_results(*start));
  invocation.check_outputs();
  options.on_status = [&](const std::string& status) { invocation.show_progress(status); };

  const Validation validation = validate(model, read_data(model, options), folds, options);
  invocation.clear_progress();
  if (json) write_file(*json, to_json(validation));
  invocation.print(to_text(validation));
  for (const std::string& problem : validation.results.problems) fmt::print(stderr, "logsum: {}\n", problem);
  for (std::size_t number = 1; const Validation::Fold& fold : validation.folds) {
    if (!fold.failure.empty()) fmt::print(stderr, "logsum: fold {} failed: {}.\n", number, fold.failure);
    ++number;
  }
  return std::isfinite(validation.log_likelihood) ? usable : not_at_optimum;
}

ExitCode run_test(Invocation& invocation) {
  std::optional<std::string> json;
  invocation.output("json", json, "write the test");
  const std::vector<std::string> operands = invocation.parse(2, std::numeric_limits<std::size_t>::max());
  const Results results = invocation.read_results(operands[0]);
  invocation.check_outputs();

  const WaldTest test = wald_test(results, {operands.begin() + 1, operands.end()});
  if (json) write_file(*json, to_json(test));
  invocation.print(to_text(test));
  return usable;
}

}  // namespace logsum::command
