#include "engine/prediction/question.hpp"

#include <algorithm>

#include "engine/estimate.hpp"
#include "engine/model/columns.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

bool names_parameter(const Model& model, const std::string& name) {
  return std::ranges::count(model.parameters, name.substr(0, name.ends_with(']') ? name.find('[') : name.size()),
                            &Model::Parameter::name) > 0;
}

/// Calls `visit(number)` for each cell of a column, with NaN for a text. Nothing if the table lacks it.
template <class Visit>
void for_each_number(const Table& data, const std::string& name, const Visit& visit) {
  const auto [table, column] = data.locate(name);
  for (std::size_t row = 0; column != nullptr && row < table->rows(); ++row) {
    const auto label = table->label_index(column->cells[row]);
    visit(label ? table->labels()[*label].number : column->cells[row]);
  }
}

bool is_dummy(const Table& table, const std::string& name) {
  bool has_bit = false;
  bool has_other = false;
  for_each_number(table, name,
                  [&](double number) { (number == 0 || number == 1 ? has_bit : has_other) |= !std::isnan(number); });
  return has_bit && !has_other;
}

}  // namespace

Asked interpret(const Model& model, const Question& question, const Table* table) {
  Asked asked;
  Scenario& scenario = asked.scenario;
  for (Model::Named& setting : parse_settings(question.set))
    (names_parameter(model, setting.name) ? asked.values : scenario.settings).push_back(std::move(setting));
  for (const std::string& request : question.elasticities) scenario.changes.push_back({request, true});
  for (const std::string& request : question.effects) {
    const Change change{request, false};
    (table == nullptr || is_dummy(*table, change.column()) ? asked.dummies : scenario.changes).push_back(change);
  }
  if (question.surplus && !asked.has_settings())
    refuse("--surplus measures the benefit of a scenario, so it needs --set 'COLUMN = EXPRESSION' too.");
  if (question.given != nullptr && question.wants_people)
    refuse(
        "--individual uses the choices in the data, and not those of --given. Put all of a person's choices in the "
        "data.");
  scenario.money = question.surplus;
  if (question.by) scenario.segment = Formula{*question.by, "--by"};
  if (question.total) scenario.measures.push_back({*question.total, "--total"});
  std::ranges::copy_if(question.ids, std::back_inserter(scenario.ids),
                       [&](const std::string& id) { return table != nullptr && table->locate(id).table != table; });
  return asked;
}

Scenario Asked::with(std::vector<Model::Named> settings) const {
  return {std::move(settings), {}, scenario.money, scenario.segment, scenario.measures};
}

Scenario Asked::with_dummy(const Model& model, const Change& dummy, int value) const {
  const auto alternative = dummy.alternative();
  if (alternative && !model.is_long() && !model.data.alternatives)
    refuse("--effect: in wide data, the dummy {} changes for all alternatives at once. Leave out the @.",
           quote(dummy.column()));
  const auto& listed = model.choice.alternatives;
  const auto named = std::ranges::find(listed, alternative, &Model::Alternative::name);
  const std::string id = named != listed.end() ? named->id.text : alternative.value_or("");
  std::vector<Model::Named> settings = scenario.settings;
  const auto sets_it = [&](const Model::Named& setting) { return is_same_column(setting.name, dummy.column()); };
  const auto own = std::ranges::find_if(settings, sets_it);
  const std::string elsewhere = own != settings.end() ? own->formula.text : fmt::format("`{}`", dummy.column());
  std::erase_if(settings, sets_it);
  const std::string text = alternative ? fmt::format("if({}, {}, {}\n)", is_alternative(model, id), value, elsewhere)
                                       : std::to_string(value);
  settings.push_back({dummy.column(), {text, "--effect"}});
  return {.settings = std::move(settings), .segment = scenario.segment};
}

Model narrowed(Model model, const Question& question) {
  if (question.keep) model.replace_keep(*question.keep);
  if (!question.where) return model;
  // A line break ends any comment.
  const std::optional<Formula>& keep = model.data.keep;
  model.data.keep = {keep ? fmt::format("({}\n) and ({}\n)", keep->text, *question.where) : *question.where, "--where"};
  return model;
}

void require_names(const Applied& applied, const Question& question) {
  const Design& design = applied.design();
  const bool has_choice = design.model().choice.exists();
  if (question.wants_trips && !has_choice) refuse("A trip table needs a model with a choice.");
  const bool needs_names =
      !question.elasticities.empty() || !question.effects.empty() || question.total || question.wants_trips;
  if (needs_names && has_choice && applied.names(0).size() == 0 && design.model().outcomes.empty())
    refuse(
        "Elasticities, effects, totals and trips need shares, and so data.alternative with ids that come more than "
        "once.");
  for (const Change& change : applied.scenario().changes) {
    const auto id = change.alternative();
    const auto is_it = [&](const std::string& name) { return fold(name) == fold(id.value()); };
    if (id && !design.model().choice.is_labelled() && std::ranges::none_of(applied.names(0).all(), is_it))
      refuse("{}: {} is not an alternative. There are {}.", change.option(), quote(*id),
             list_of(applied.names(0).all()));
  }
}

double step_for(const Change& change, const Table& table) {
  constexpr double small = 1e-6;
  if (change.is_relative) return small;
  double largest = 0;
  for_each_number(table, change.column(), [&](double number) { largest = std::fmax(largest, std::abs(number)); });
  return small * (largest > 0 && std::isfinite(largest) ? largest : 1);
}

std::vector<ColumnRequest> columns_to_predict(const Model& written, const Question& question) {
  Model model = narrowed(written, question);
  model.data.cluster.clear();
  std::vector<ColumnRequest> columns = columns_used(model);
  Scenario scenario = interpret(model, question, nullptr).scenario;
  std::vector<Model::Named> expressions = scenario.settings;
  for (const Formula& measure : scenario.measures) expressions.push_back({"", measure});
  if (scenario.segment) expressions.push_back({"", *scenario.segment});
  if (question.origin) expressions.push_back({"", {*question.origin, "--origin"}});
  if (!expressions.empty()) {
    const Formulas formulas = compile(model, nullptr, {expressions});
    for (std::string& name : columns_below(formulas.graph, formulas.extras)) columns.push_back({std::move(name)});
  }
  for (const std::string& id : question.ids) columns.push_back({id, true});
  return columns;
}

std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question) {
  return columns_to_predict(model_of(results), question);
}

}  // namespace logsum
