#include "engine/prediction/scenario.hpp"

#include <algorithm>
#include <set>

#include "engine/expression/differentiate.hpp"
#include "engine/table/dates.hpp"

namespace logsum {
namespace {

using Part = Formulas::Part;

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
    refuse("{}: {} is not a column that the alternatives or outcomes use.{}", option, quote(trim(name)),
           suggestion(name, used));
  return matches;
}

std::size_t alternative_called(const Model::Choice& choice, std::string_view name) {
  std::vector<std::string> names;
  for (const Model::Alternative& alternative : choice.alternatives) names.push_back(alternative.name);
  if (const auto exact = std::ranges::find(names, name); exact != names.end())
    return static_cast<std::size_t>(exact - names.begin());
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (fold(names[index]) == fold(name) || fold(choice.alternatives[index].id.text) == fold(name)) return index;
  }
  refuse("--elasticity: {} is not an alternative.{} There are {}.", quote(name), suggestion(name, names),
         list_of(names));
}

/// `plain` are the indices before any elasticity has changed them.
void add_elasticity(Model& model, Formulas& formulas, std::span<const NodeId> plain, std::string_view request) {
  if (model.choice.exists() && !model.choice.is_labelled() && model.outcomes.empty())
    refuse("--elasticity needs shares, and so data.alternative with at most 1,000 different ids.");
  Graph& graph = formulas.graph;
  const std::size_t at = request.ends_with('`') ? std::string_view::npos : request.rfind('@');
  std::vector<NodeId*> places = formulas.select({&Part::indices});
  if (at != std::string_view::npos) {
    const std::size_t only = alternative_called(model.choice, trim(request.substr(at + 1)));
    places = {places[only]};
    plain = plain.subspan(only, 1);
  }
  const std::string_view name = trim(request.substr(0, at));
  const std::set<std::uint32_t> columns =
      columns_called(graph, formulas.roots({&Part::indices, &Part::conditions}), name, "--elasticity");
  const auto slopes = differentiate(graph, plain, [&](NodeId leaf) {
    return graph[leaf].kind == Kind::column && columns.contains(graph[leaf].index) ? Gradient{{0, leaf}} : Gradient{};
  });
  if (std::ranges::all_of(slopes, &Gradient::empty)) {
    const auto is_it = [&](NodeId id) { return graph[id].reads_cell() && columns.contains(graph[id].index); };
    if (at != std::string_view::npos && std::ranges::none_of(graph.reachable(plain), is_it))
      refuse("--elasticity: the utility of {} does not use {}.", quote(trim(request.substr(at + 1))), quote(name));
    refuse(
        "--elasticity: {} enters the model only through tests, such as == or an index, so a small change in it changes "
        "nothing. Compare two of its values with --set '{} = ...'.",
        quote(name), name);
  }
  const NodeId growth = graph.leaf(Kind::parameter, model.parameters.size());
  model.parameters.push_back({.name = fmt::format("elasticity {}", model.parameters.size())});
  formulas.index_counts.push_back(0);
  for (std::size_t index = 0; index < slopes.size(); ++index) {
    if (!slopes[index].empty())
      *places[index] =
          graph.apply(Operation::add, *places[index], graph.apply(Operation::multiply, growth, slopes[index].at(0)));
  }
}

void apply_settings(Formulas& formulas, const std::vector<Model::Named>& settings) {
  if (settings.empty()) return;
  Graph& graph = formulas.graph;
  std::vector<NodeId*> places = formulas.select({&Part::indices, &Part::conditions});
  // Like `keep`, `when` selects rows by the base.
  for (Part& part : formulas.parts) std::erase(places, &part.when);
  std::map<std::uint32_t, NodeId> replacements;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    for (const std::uint32_t column : columns_called(graph, values_of(places), settings[index].name, "--set")) {
      if (!replacements.emplace(column, formulas.extras[index]).second)
        refuse("--set: {} is set twice.", quote(settings[index].name));
    }
  }
  if (formulas.keep) places.push_back(&formulas.extras.emplace_back(*formulas.keep));
  graph.rewrite(places, [&](NodeId id) -> std::optional<NodeId> {
    const Node leaf = graph[id];
    const auto found = leaf.reads_cell() ? replacements.find(leaf.index) : replacements.end();
    if (found == replacements.end()) return std::nullopt;
    const Node value = graph[found->second];
    const auto date =
        value.kind == Kind::text && leaf.kind > Kind::label ? parse_date(graph.texts()[value.index]) : std::nullopt;
    if (date) return graph.constant(*date);
    if (value.is_text && leaf.kind != Kind::label)
      refuse("--set: the model uses {} as a number, so it cannot be set to text.", quote(graph.columns()[leaf.index]));
    return leaf.kind == Kind::column ? found->second : graph.read_as(leaf.kind, found->second);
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

Formulas compile_scenario(Model& model, const Table* table, const std::vector<Model::Named>& settings,
                          const std::vector<std::string>& elasticities) {
  Formulas compiled = compile(model, table, settings);
  const std::vector<NodeId> plain = compiled.roots({&Part::indices});
  for (const std::string& request : elasticities) add_elasticity(model, compiled, plain, trim(request));
  apply_settings(compiled, settings);
  return compiled;
}

std::optional<std::string> note_dropped_rows(const Design& design, std::size_t settings) {
  const Formulas& formulas = design.formulas();
  if (!formulas.keep || settings == 0 || formulas.extras[settings] == *formulas.keep) return std::nullopt;
  const Table& table = design.binding().table();
  const Binding binding(formulas.graph, std::array{*formulas.keep, formulas.extras[settings]}, {}, table,
                        design.model().data.missing);
  const auto before = binding.evaluate(*formulas.keep, Rows::range(0, table.rows()));
  const auto after = binding.evaluate(formulas.extras[settings], Rows::range(0, table.rows()));
  const auto dropped =
      find_offenders(table.rows(), [&](std::size_t row) { return before[row] == 0 && std::abs(after[row]) > 0; });
  if (!dropped) return std::nullopt;
  return fmt::format(
      "keep dropped {} row{} that the scenario would change and bring back, the first at {}. Rows are kept by the "
      "base, so "
      "they count in neither. To let a scenario open an alternative, use `available` in place of keep.",
      grouped(dropped.count), dropped.count == 1 ? "" : "s", table.place(dropped.first));
}

}  // namespace logsum
