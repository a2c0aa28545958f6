// The commands that apply results: predict, calibrate, simulate and compare.
#include "apps/command/command.hpp"

#include <algorithm>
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

/// The results are absent if the file is a model.
std::pair<std::optional<Results>, Model> read_results_or_model(Invocation& invocation, const std::string& file) {
  const std::string text = invocation.read(file, "results or model file");
  std::optional<Results> results;
  if (trim(text).empty() || trim(text).starts_with('{')) results = parse_results(text, input_name(file));
  Model model = invocation.adopt(results ? model_of(*results) : model_from(text, file));
  return {std::move(results), std::move(model)};
}

void declare_question(Invocation& invocation, Question& question) {
  invocation.option("set", "'COLUMN = EXPRESSION'", question.set,
                    "a scenario, or 'PARAMETER = NUMBER'; may be repeated");
  invocation.option("where", "EXPRESSION", question.where, "narrow the rows that are kept");
  invocation.option("by", "EXPRESSION", question.by, "give everything again for each of its levels");
  invocation.option("surplus", "COLUMN", question.surplus,
                    "the scenario's change in consumer surplus, in this column's money");
  invocation.option("total", "EXPRESSION", question.total, "add up weight × probability × this, such as 1 or a fare");
  invocation.option("elasticity", "COLUMN[@ALTERNATIVE]", question.elasticities, "may be repeated");
  invocation.option("effect", "COLUMN[@ALTERNATIVE]", question.effects,
                    "the change in the shares for a change of 1; may be repeated");
  invocation.option("origin", "EXPRESSION", question.origin, "for --trips and --logsums (default: that of the skims)");
  invocation.option("id", "COLUMN", question.ids, "carry this column into --out too; may be repeated");
  invocation.flag("new-labels", question.allows_new_labels,
                  "let labels that the estimation never saw count as none of the model's texts");
}

struct PredictionFiles {
  std::optional<std::string> out, json, html, individual, trips, logsums;

  void declare(Invocation& invocation) {
    invocation.output("out", out, "write each row's probabilities and logsum as CSV");
    invocation.output("json", json, "write the shares, elasticities and fit");
    invocation.output("html", html, "write the report as a page, with plots");
    invocation.output("individual", individual, "write each person's mean tastes, given their choices");
    invocation.output("trips", trips, "write the trips by origin and destination as .csv or .omx");
    invocation.output("logsums", logsums, "write each origin's trips and mean logsum as CSV");
  }

  void ask(Question& question) const {
    question.wants_rows = out.has_value();
    question.wants_people = individual.has_value();
    question.wants_trips = trips || logsums;
  }

  void write(const Prediction& prediction, const Options& options) const {
    const auto write_table = [&](const std::optional<std::string>& file, const std::optional<Table>& table) {
      if (file && table) is_omx(*file) ? write_omx(*table, *file) : write_csv(*table, *file, options);
    };
    write_table(trips, prediction.trips);
    write_table(logsums, prediction.origins);
    write_table(out, prediction.rows);
    write_table(individual, prediction.people);
    if (json) write_file(*json, to_json(prediction));
    if (html) write_file(*html, to_html(prediction));
  }
};

}  // namespace

ExitCode run_predict(Invocation& invocation) {
  Question question;
  PredictionFiles files;
  std::optional<std::string> given;
  files.declare(invocation);
  declare_question(invocation, question);
  invocation.option("given", "FILE", given, "earlier choices, to condition each person's tastes or class on");
  invocation.data_options();
  invocation.threads_option();
  auto [results, model] = read_results_or_model(invocation, invocation.parse(1, 1)[0]);
  if (given) invocation.protect(*given);
  invocation.check_outputs();
  if (invocation.has("keep") && model.data.keep) question.keep = model.data.keep->text;
  if (results && invocation.has("seed")) results->options.seed = invocation.options.seed;
  files.ask(question);

  const Table table = read_data(model, columns_to_predict(model, question), invocation.options);
  std::optional<Table> earlier;
  if (given) {
    Model of_earlier = model;
    of_earlier.data.file = *given;
    question.given = &earlier.emplace(read_data(of_earlier, invocation.options));
  }
  const Prediction prediction = results ? predict(*results, table, question, invocation.options)
                                        : predict(model, table, question, invocation.options);
  files.write(prediction, invocation.options);
  invocation.print(to_text(prediction));
  return verdict(prediction.converged);
}

ExitCode run_calibrate(Invocation& invocation) {
  Targets targets;
  std::vector<std::string> shares;
  std::optional<std::string> json, file;
  invocation.output("json", json, "write the calibrated results file");
  invocation.option("target", "ALTERNATIVE=SHARE", shares, "such as pt=0.36 or pt=36%; may be repeated");
  invocation.option("targets", "FILE", file, "the same from a table with the columns alternative and target");
  invocation.option("adjust", "PARAMETER", targets.adjust,
                    "a parameter, a member or a whole family to move; may be repeated");
  invocation.option("where", "EXPRESSION", targets.where, "narrow the rows that are kept");
  invocation.data_options();
  invocation.threads_option();
  const Results results = invocation.read_results(invocation.parse(1, 1)[0]);
  const Model model = invocation.adopt(model_of(results));
  if (file) invocation.protect(*file);
  invocation.check_outputs();
  if (invocation.has("keep") && model.data.keep) targets.keep = model.data.keep->text;
  if (file) targets.shares = read_targets(*file);
  for (const std::string& target : shares) {
    const auto [alternative, share] = split_pair(target, "--target", "ALTERNATIVE=SHARE");
    Invocation::assign(targets.shares.emplace_back(alternative, 0).second, share, "target");
  }
  const Table table = read_data(model, columns_to_predict(model, {.where = targets.where}), invocation.options);
  const Results calibrated = calibrate(results, table, targets, invocation.options);
  if (json) write_file(*json, to_json(calibrated));
  invocation.print(to_text(calibrated));
  return usable;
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
  const auto [results, model] = read_results_or_model(invocation, file);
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

/// A reader of a paper knows a model by its name rather than by its file, unless another has the same.
static Comparison by_titles(Comparison comparison) {
  for (std::size_t index = 0; index < comparison.models.size(); ++index) {
    const std::string& title = comparison.models[index].model.name;
    const auto has_it = [&](const Results& other) { return other.model.name == title; };
    if (std::ranges::count_if(comparison.models, has_it) == 1) comparison.names[index] = title;
  }
  return comparison;
}

ExitCode run_compare(Invocation& invocation) {
  std::optional<std::string> json, table;
  std::optional<std::size_t> digits;
  invocation.output("json", json, "write the comparison");
  invocation.output("table", table, "write the models side by side as .csv, .md, .html or .tex");
  invocation.option("digits", "N", digits, "significant digits in the table (default: 3)");
  invocation.threads_option();
  const std::vector<std::string> files = invocation.parse(2, SIZE_MAX);
  std::vector<Results> models;
  for (const std::string& file : files) {
    invocation.protect(models.emplace_back(invocation.read_results(file)).model.file);
    invocation.protect(models.back().model.data_file);
    for (const std::string& joined : models.back().model.table_files) invocation.protect(joined);
  }
  invocation.check_outputs();
  const Comparison comparison = compare(std::move(models), files);
  if (table) write_file(*table, to_table(by_titles(comparison), *table, digits));
  if (json) write_file(*json, to_json(comparison));
  invocation.print(to_text(comparison));
  return verdict(std::ranges::all_of(comparison.models, &Results::converged));
}

}  // namespace logsum::command
