#include "engine/prediction/scenario.hpp"

#include <algorithm>
#include <set>

#include "engine/expression/differentiate.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_named_alternatives = 1000;

/// The graph's columns that go by this name among those that `roots` read.
std::set<std::uint32_t> columns_called(const Graph& graph, std::span<const NodeId> roots, std::string_view name,
                                       std::string_view option) {
  std::set<std::uint32_t> matches;
  std::vector<std::string> used;
  for (const NodeId id : graph.reachable(roots)) {
    if (!graph[id].reads_cell()) continue;
    if (fold(used.emplace_back(graph.columns()[graph[id].index])) == fold(without_backquotes(name)))
      matches.insert(graph[id].index);
  }
  if (matches.empty())
    refuse("{}: {} is not a column that the alternatives use.{}", option, quote(trim(name)), suggestion(name, used));
  return matches;
}

std::size_t alternative_called(const Model& model, std::string_view name) {
  std::vector<std::string> names;
  for (const Model::Alternative& alternative : model.alternatives) names.push_back(alternative.name);
  if (const auto exact = std::ranges::find(names, name); exact != names.end())
    return static_cast<std::size_t>(exact - names.begin());
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (fold(names[index]) == fold(name) || fold(model.alternatives[index].id.text) == fold(name)) return index;
  }
  refuse("--elasticity: {} is not an alternative.{} There are {}.", quote(name), suggestion(name, names),
         list_of(names));
}

void add_elasticity(Model& model, Formulas& formulas, std::span<const NodeId> utilities, std::string_view request) {
  if (!model.is_labelled()) {
    refuse("--elasticity needs shares, and so data.alternative with at most {} different ids.",
           grouped(most_named_alternatives));
  }
  Graph& graph = formulas.graph;
  const std::size_t at = request.ends_with('`') ? std::string_view::npos : request.rfind('@');
  const std::size_t only = at == std::string_view::npos ? at : alternative_called(model, trim(request.substr(at + 1)));
  const std::set<std::uint32_t> columns = columns_called(graph, utilities, request.substr(0, at), "--elasticity");
  const auto slopes = differentiate(graph, utilities, [&](NodeId leaf) {
    return graph[leaf].kind == Kind::column && columns.contains(graph[leaf].index) ? Gradient{{0, leaf}} : Gradient{};
  });
  const NodeId growth = graph.leaf(Kind::parameter, model.parameters.size());
  model.parameters.push_back({.name = fmt::format("elasticity {}", model.parameters.size())});
  for (std::size_t index = 0; index < slopes.size(); ++index) {
    if (slopes[index].empty() || (at != std::string_view::npos && index != only)) continue;
    NodeId& utility = formulas.alternatives[index].utility;
    utility = graph.apply(Operation::add, utility, graph.apply(Operation::multiply, growth, slopes[index].at(0)));
  }
}

void apply_settings(Formulas& formulas, const std::vector<Model::Named>& settings) {
  Graph& graph = formulas.graph;
  std::vector<NodeId> roots = formulas.utilities();
  for (const Formulas::Alternative& alternative : formulas.alternatives) roots.push_back(alternative.available);
  std::map<std::uint32_t, NodeId> replacements;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    for (const std::uint32_t column : columns_called(graph, roots, settings[index].name, "--set")) {
      if (!replacements.emplace(column, formulas.extras[index]).second)
        refuse("--set: {} is set twice.", quote(settings[index].name));
    }
  }
  graph.substitute(roots, [&](const Node& leaf) -> std::optional<NodeId> {
    const auto found = leaf.reads_cell() ? replacements.find(leaf.index) : replacements.end();
    if (found == replacements.end()) return std::nullopt;
    if (leaf.kind == Kind::label) return graph.as_label(found->second);
    if (graph[found->second].is_text)
      refuse("--set: the model uses {} as a number, so it cannot be set to text.", quote(graph.columns()[leaf.index]));
    return found->second;
  });
  for (std::size_t index = 0; Formulas::Alternative & alternative : formulas.alternatives) {
    alternative.utility = roots[index];
    alternative.available = roots[formulas.alternatives.size() + index++];
  }
}

bool has_choices(const Formulas& formulas, const Table& table) {
  if (!formulas.choice || !absent_columns(formulas.graph, *formulas.choice, table).empty()) return false;
  const Node& choice = formulas.graph[*formulas.choice];
  if (!choice.reads_cell()) return true;
  // Data for a forecast often keeps the column and leaves it empty.
  const double* cells = table.find(formulas.graph.columns()[choice.index])->cells;
  return std::any_of(cells, cells + table.rows(), [&](double cell) {
    return !spells_missing(table.text(cell)) || fold(table.text(cell)) == L"none";
  });
}

}  // namespace

std::vector<Model::Named> parse_settings(const std::vector<std::string>& settings) {
  std::vector<Model::Named> parsed;
  for (const std::string_view setting : settings) {
    const std::size_t equals =
        setting.find('=', trim(setting).starts_with('`') ? setting.find('`', setting.find('`') + 1) : 0);
    if (equals == std::string_view::npos || setting.substr(equals).starts_with("=="))
      refuse("--set needs 'COLUMN = EXPRESSION', not {}.", quote(setting));
    parsed.push_back({std::string(without_backquotes(setting.substr(0, equals))),
                      {std::string(trim(setting.substr(equals + 1))), "--set", 0}});
  }
  return parsed;
}

Model fit_to(Model model, const Table& table, bool ignores_choices) {
  const Formulas formulas = compile(model);
  if (const auto absent =
          formulas.keep ? absent_columns(formulas.graph, *formulas.keep, table) : std::vector<std::string>();
      !absent.empty() && model.data.keep->line > 0) {
    refuse(
        "The model's data.keep = {} needs the column {}, which {} lacks. Give --keep to replace it; --keep 1 keeps "
        "every row.",
        quote(model.data.keep->text), quote(absent[0]), table.source());
  }
  if (ignores_choices || !has_choices(formulas, table)) model.data.choice.reset();
  if (formulas.panel && !formulas.is_mixed() && !absent_columns(formulas.graph, *formulas.panel, table).empty())
    model.data.panel.reset();
  model.data.cluster.reset();
  std::erase_if(model.data.missing, [&](const auto& codes) { return table.find(codes.first) == nullptr; });
  return model;
}

Model with_named_alternatives(Model model, const Table& table) {
  if (model.is_labelled() || !model.data.alternative) return model;
  const Table::Column* column = table.find(without_backquotes(model.data.alternative->text));
  if (column == nullptr) return model;
  std::set<std::uint64_t> seen;
  std::map<std::pair<double, std::string>, std::string> ids;  // Numbers in their order, then texts.
  for (const double cell : std::span(column->cells, table.rows())) {
    if (!seen.insert(std::bit_cast<std::uint64_t>(cell)).second || table.text(cell).empty()) continue;
    if (seen.size() > most_named_alternatives) return model;
    const std::string text = table.text(cell);
    const auto number = exact_number(text);
    // Ids such as 1.1 and 1.10 differ as text, but not as names of alternatives.
    if (!ids.emplace(std::pair(number.value_or(HUGE_VAL), number ? "" : text), text).second) return model;
  }
  for (const auto& entry : ids) model.alternatives.push_back({entry.second, {entry.second, "data.alternative", 0}});
  return model;
}

Formulas compile_scenario(Model& model, const std::vector<Model::Named>& settings,
                          const std::vector<std::string>& elasticities) {
  Formulas compiled = compile(model, settings);
  const std::vector<NodeId> utilities = compiled.utilities();
  for (const std::string& request : elasticities) add_elasticity(model, compiled, utilities, trim(request));
  apply_settings(compiled, settings);
  return compiled;
}

}  // namespace logsum
