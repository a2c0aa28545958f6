// The commands that apply results: predict, simulate and compare.
#include "apps/command/command.hpp"
#include "engine/support/input_file.hpp"
#include "engine/support/text.hpp"

namespace logsum::command {
namespace {

ExitCode verdict(bool converged) {
  if (!converged)
    fmt::print(stderr,
               "logsum: an estimation behind this did not end at an identified optimum, so it cannot be trusted.\n");
  return converged ? usable : not_at_optimum;
}

}  // namespace

ExitCode run_predict(Invocation& invocation) {
  Question question;
  std::optional<std::string> json, out, individual;
  invocation.output("out", out, "write each row's probabilities and logsum as CSV");
  invocation.output("json", json, "write the shares, elasticities and fit");
  invocation.output("individual", individual, "write each person's mean tastes, given their choices");
  invocation.option("set", "'COLUMN = EXPRESSION'", question.set, "a scenario; may be repeated");
  invocation.option("elasticity", "COLUMN[@ALTERNATIVE]", question.elasticities, "may be repeated");
  invocation.option("id", "COLUMN", question.ids, "carry this column into --out too; may be repeated");
  invocation.flag("new-labels", question.allows_new_labels,
                  "let labels that the estimation never saw count as none of the model's texts");
  invocation.data_options();
  invocation.threads_option();
  Results results = invocation.read_results(invocation.parse(1, 1)[0]);
  const Model model = invocation.adopt(model_of(results));
  invocation.check_outputs();
  if (invocation.has("keep") && model.data.keep) question.keep = model.data.keep->text;
  if (invocation.has("seed")) results.options.seed = invocation.options.seed;
  question.wants_rows = out.has_value();
  question.wants_people = individual.has_value();

  const Table table = read_data(model, columns_to_predict(results, question), invocation.options);
  const Prediction prediction = predict(results, table, question, invocation.options);
  if (out && prediction.rows) write_csv(*prediction.rows, *out, invocation.options);
  if (individual && prediction.people) write_csv(*prediction.people, *individual, invocation.options);
  if (json) write_file(*json, to_json(prediction));
  invocation.print(to_text(prediction));
  return verdict(results.converged);
}

ExitCode run_simulate(Invocation& invocation) {
  std::optional<std::string> out;
  std::vector<std::string> ids;
  invocation.output("out", out, "write the model's columns and the choices as CSV");
  invocation.option("id", "COLUMN", ids, "carry this column over too; may be repeated");
  invocation.data_options();
  invocation.threads_option();
  const std::string file = invocation.parse(1, 1)[0];
  if (!out) refuse("simulate needs --out FILE.");
  const std::string text = invocation.read(file, "results or model file");
  std::optional<Results> results;
  if (trim(text).starts_with('{')) results = parse_results(text, input_name(file));
  const Model model = invocation.adopt(results ? model_of(*results) : model_from(text, file));
  invocation.check_outputs();

  std::vector<ColumnRequest> columns = columns_used(model);
  for (const std::string& id : ids) columns.push_back({id, true});
  const Table table = read_data(model, columns, invocation.options);
  for (const std::string& id : ids) table.require(id);
  const Table simulated = simulate(model, table, invocation.options);
  write_csv(simulated, *out, invocation.options, model.data.dialect);
  std::vector<std::string> added;
  for (const Table::Column& column : simulated.columns()) {
    if (column.name.starts_with("simulated_") && table.find(column.name) == nullptr) added.push_back(column.name);
  }
  const std::string advice =
      added.empty()
          ? ""
          : fmt::format(" They are in {}, for the model to name in place of its expressions.", list_of(added));
  invocation.print(
      fmt::format("Wrote {} rows with simulated choices to {}.{}\n", grouped(simulated.rows()), *out, advice));
  return verdict(!results || results->converged);
}

ExitCode run_compare(Invocation& invocation) {
  std::optional<std::string> json;
  invocation.output("json", json, "write the comparison");
  invocation.threads_option();
  const std::vector<std::string> files = invocation.parse(2, SIZE_MAX);
  std::vector<Results> models;
  for (const std::string& file : files) {
    invocation.protect(models.emplace_back(invocation.read_results(file)).model.file);
    invocation.protect(models.back().model.data_file);
  }
  invocation.check_outputs();
  const Comparison comparison = compare(std::move(models), files);
  if (json) write_file(*json, to_json(comparison));
  invocation.print(to_text(comparison));
  return verdict(std::ranges::all_of(comparison.models, &Results::converged));
}

}  // namespace logsum::command
