#include "engine/prediction/scenario.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/expression/differentiate.hpp"
#include "engine/model/columns.hpp"
#include "engine/model/joins.hpp"
#include "engine/table/cells.hpp"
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
    if (is_same_column(used.emplace_back(graph.columns()[graph[id].index]), without_backquotes(name)))
      matches.insert(graph[id].index);
  }
  if (matches.empty())
    refuse("{}: {} is not a column that the alternatives or outcomes use.{}", option, quote(trim(name)),
           suggestion(name, used));
  return matches;
}

std::size_t alternative_called(const Model::Choice& choice, std::string_view name, std::string_view option) {
  std::vector<std::string> names;
  for (const Model::Alternative& alternative : choice.alternatives) names.push_back(alternative.name);
  if (const auto exact = std::ranges::find(names, name); exact != names.end())
    return static_cast<std::size_t>(exact - names.begin());
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (fold(names[index]) == fold(name) || fold(choice.alternatives[index].id.text) == fold(name)) return index;
  }
  refuse("{}: {} is not an alternative.{} There are {}.", option, quote(name), suggestion(name, names), list_of(names));
}

/// Those of the indices and their conditions, and of the keys that those need.
std::vector<NodeId> with_keys(const Formulas& formulas, std::vector<NodeId> roots) {
  for (const std::size_t join : joins_below(formulas, roots))
    std::ranges::copy(formulas.joins[join].keys, std::back_inserter(roots));
  return roots;
}

/// ∂ / ∂x of each root or, if `is_relative`, x ∂ / ∂x. Zero where it has none.
std::vector<NodeId> slopes_in(Graph& graph, std::span<const NodeId> roots, const std::set<std::uint32_t>& columns,
                              bool is_relative) {
  const auto of_leaf = [&](NodeId leaf) {
    const bool is_it = graph[leaf].kind == Kind::column && columns.contains(graph[leaf].index);
    return is_it ? Gradient{{0, is_relative ? leaf : Graph::one}} : Gradient{};
  };
  std::vector<NodeId> slopes;
  for (const Gradient& gradient : differentiate(graph, roots, of_leaf))
    slopes.push_back(gradient.empty() ? Graph::zero : gradient.at(0));
  return slopes;
}

bool names_an_id(const Model::Choice& choice, const Change& change) {
  const auto name = change.alternative();
  const auto& listed = choice.alternatives;
  return name && choice.exists() && !choice.is_labelled() && (listed.empty() || fold(listed[0].name) != fold(*name));
}

/// `plain` are the indices before any change, and `where` is 1 in the cells to change.
void add_change(Model& model, Formulas& formulas, std::vector<NodeId> plain, const Change& change, NodeId where) {
  Graph& graph = formulas.graph;
  std::vector<NodeId*> places = formulas.select({&Part::indices});
  if (const auto name = change.alternative()) {
    if (!model.choice.exists())
      refuse("{}: the model has no alternatives of its own. Leave out the @.", change.option());
    Formulas::Choice& choice = formulas.parts[0].choice.value();
    Formulas::Alternative& only =
        names_an_id(*choice.written, change)
            ? choice.alternatives.back()
            : choice.alternatives[alternative_called(*choice.written, *name, change.option())];
    for (std::size_t index = 0; index < places.size(); ++index) {
      const auto is_key = [&](const auto& key) { return &key.second == places[index]; };
      if (places[index] != &only.utility && std::ranges::none_of(only.keys, is_key)) plain[index] = Graph::zero;
    }
  }
  const auto read = with_keys(formulas, formulas.roots({&Part::indices, &Part::conditions}));
  const std::set<std::uint32_t> columns = columns_called(graph, read, change.column(), change.option());
  const std::vector<NodeId> slopes = slopes_in(graph, plain, columns, change.is_relative);
  if (std::ranges::count(slopes, Graph::zero) == std::ssize(slopes)) {
    const auto is_it = [&](NodeId id) { return graph[id].reads_cell() && columns.contains(graph[id].index); };
    if (const auto name = change.alternative(); name && std::ranges::none_of(graph.reachable(plain), is_it))
      refuse("{}: the utility of {} does not use {}.", change.option(), quote(*name), quote(change.column()));
    refuse(
        "{}: {} enters the model only through tests, such as == or an index, so a small change in it changes "
        "nothing. Compare two of its values with --set '{} = ...'.",
        change.option(), quote(change.column()), change.column());
  }
  const NodeId step = graph.apply(Operation::multiply, graph.leaf(Kind::parameter, model.parameters.size()), where);
  model.parameters.push_back({.name = fmt::format("change {}", model.parameters.size())});
  formulas.index_counts.push_back(0);
  for (std::size_t index = 0; index < slopes.size(); ++index) {
    if (slopes[index] != Graph::zero)
      *places[index] =
          graph.apply(Operation::add, *places[index], graph.apply(Operation::multiply, step, slopes[index]));
  }
}

/// Minus the slope of the utilities in the column, if all that have one have the same.
std::optional<NodeId> marginal_utility(const Model& model, Formulas& formulas, const std::string& column) {
  if (!model.choice.exists()) refuse("--surplus needs a model with a choice.");
  const std::vector<NodeId> utilities = values_of(formulas.parts[0].indices());
  const std::set<std::uint32_t> columns = columns_called(formulas.graph, utilities, column, "--surplus");
  if (model.choice.has_amounts()) return Graph::one;  // The budget is in money already.
  std::vector<NodeId> slopes = slopes_in(formulas.graph, utilities, columns, false);
  std::erase(slopes, Graph::zero);
  if (slopes.empty()) return Graph::zero;
  if (std::ranges::count(slopes, slopes[0]) < std::ssize(slopes)) return std::nullopt;
  return formulas.graph.apply(Operation::negate, slopes[0]);
}

/// A setting reads the base, so one that changes a table's column would bring back the row that the old keys found.
void refuse_stale_rows(const Formulas& formulas, const std::map<std::uint32_t, NodeId>& replacements) {
  const Graph& graph = formulas.graph;
  for (const auto& [column, value] : replacements) {
    const auto join = join_of(formulas, graph.columns()[column]);
    if (!join || std::ranges::count(joins_below(formulas, {value}), *join) == 0) continue;
    for (const NodeId id : graph.reachable(with_keys(formulas, formulas.joins[*join].keys))) {
      if (graph[id].reads_cell() && replacements.contains(graph[id].index))
        refuse("--set cannot change both {} and {}, by which its table is joined. Change one of them in its file.",
               quote(graph.columns()[column]), quote(graph.columns()[graph[id].index]));
    }
  }
}

void apply_settings(Formulas& formulas, const std::vector<Model::Named>& settings) {
  if (settings.empty()) return;
  Graph& graph = formulas.graph;
  std::vector<NodeId*> places = formulas.select({&Part::indices, &Part::conditions, &Part::measures});
  // Like `keep`, `when` selects rows by the base.
  for (Part& part : formulas.parts) std::erase(places, &part.when);
  std::map<std::uint32_t, NodeId> replacements;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    for (const std::uint32_t column :
         columns_called(graph, with_keys(formulas, values_of(places)), settings[index].name, "--set")) {
      if (!replacements.emplace(column, formulas.extras[index]).second)
        refuse("--set: {} is set twice.", quote(settings[index].name));
    }
  }
  refuse_stale_rows(formulas, replacements);
  if (formulas.keep) places.push_back(&formulas.extras.emplace_back(*formulas.keep));
  if (formulas.money) places.push_back(&*formulas.money);
  rewrite_with_keys(formulas, places, "scenario", [&](NodeId id) -> std::optional<NodeId> {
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

std::string Change::column() const {
  return std::string(without_backquotes(alternative() ? request.substr(0, request.rfind('@')) : request));
}

std::optional<std::string> Change::alternative() const {
  const std::size_t at = trim(request).ends_with('`') ? std::string::npos : request.rfind('@');
  return at == std::string::npos ? std::nullopt : std::optional<std::string>(trim(request.substr(at + 1)));
}

std::string is_alternative(const Model& model, const std::string& id) {
  const std::string column =
      model.data.alternative ? std::string(without_backquotes(model.data.alternative->text)) : "alternative";
  return fmt::format(fmt::runtime(id.find('"') == std::string::npos ? "`{}` == \"{}\"" : "`{}` == '{}'"), column, id);
}

Formulas compile_scenario(Model& model, const Table* table, Scenario& scenario) {
  scenario.extras = scenario.settings;
  for (const Change& change : scenario.changes) {
    const std::string test =
        names_an_id(model.choice, change) ? is_alternative(model, change.alternative().value()) : "1";
    scenario.extras.push_back({"", {test, change.option()}});
  }
  for (const std::string& id : scenario.ids) scenario.extras.push_back({"", {fmt::format("`{}`", id), "--id"}});
  Formulas compiled =
      compile(model, table, {scenario.extras, scenario.measures, scenario.segment ? &*scenario.segment : nullptr});
  const std::optional<NodeId> money =
      scenario.money ? marginal_utility(model, compiled, *scenario.money) : std::nullopt;
  const std::vector<NodeId> plain = compiled.roots({&Part::indices});
  for (std::size_t extra = scenario.settings.size(); const Change& change : scenario.changes)
    add_change(model, compiled, plain, change, compiled.extras[extra++]);
  compiled.money = money;
  apply_settings(compiled, scenario.settings);
  if (compiled.money != money) compiled.money.reset();
  return compiled;
}

namespace {

std::optional<std::string> setting_below(const Formulas& formulas, const std::vector<NodeId>& roots,
                                         std::span<const Model::Named> settings) {
  for (const std::string& column : columns_below(formulas.graph, with_keys(formulas, roots))) {
    for (const Model::Named& setting : settings) {
      if (is_same_column(column, setting.name)) return setting.name;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> setting_behind(const Model& model, const Formula& expression,
                                          std::span<const Model::Named> settings) {
  const Formulas formulas = compile(model, nullptr, {.segment = &expression});
  return setting_below(formulas, {formulas.segment.value()}, settings);
}

bool sets_membership(const Model& model, std::span<const Model::Named> settings) {
  const Formulas formulas = compile(model);
  return setting_below(formulas, formulas.membership.value().keys.at("index").nodes, settings).has_value();
}

std::optional<std::string> note_dropped_rows(const Design& design) {
  const Formulas& formulas = design.formulas();
  if (!formulas.keep || formulas.extras.back() == *formulas.keep) return std::nullopt;
  const Table& table = design.binding().table();
  const Binding binding = design.data().bind(std::array{*formulas.keep, formulas.extras.back()});
  const auto before = binding.evaluate(*formulas.keep, Rows::range(0, table.rows()));
  const auto after = binding.evaluate(formulas.extras.back(), Rows::range(0, table.rows()));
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
