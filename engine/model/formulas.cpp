#include "engine/model/formulas.hpp"

#include <algorithm>
#include <set>

#include "engine/model/nests.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

constexpr int on_anything = on_data | on_parameters | on_draws;

std::vector<std::string> columns_below(const Graph& graph, std::span<const NodeId> roots) {
  std::set<std::uint32_t> indices;
  for (const NodeId id : graph.reachable(roots)) {
    if (graph[id].reads_cell()) indices.insert(graph[id].index);
  }
  std::vector<std::string> names;
  names.reserve(indices.size());
  for (const std::uint32_t index : indices) names.push_back(graph.columns()[index]);
  return names;
}

void compile_data(const Model& model, Scope& scope, Formulas& formulas) {
  const auto expression = [&](const std::optional<Formula>& formula) {
    return formula ? std::optional(scope.parse(*formula, on_data)) : std::nullopt;
  };
  const auto id_column = [&](const std::optional<Formula>& formula) -> std::optional<NodeId> {
    if (!formula) return std::nullopt;
    const std::string name(without_backquotes(formula->text));
    if (scope.is_declared(name)) refuse_at(model, {&*formula, 0}, "this must be a column of the data.");
    formulas.column_spots.emplace(name, Spot{&*formula, 0});
    return formulas.graph.as_label(formulas.graph.column(name));
  };
  const Model::Data& data = model.data;
  formulas.keep = expression(data.keep);
  formulas.weight = expression(data.weight);
  formulas.frequency = expression(data.frequency);
  formulas.choice = model.is_long() || !data.choice ? expression(data.choice)
                                                    : formulas.graph.as_label(scope.parse(*data.choice, on_data, true));
  formulas.situation = id_column(data.situation);
  formulas.alternative = id_column(data.alternative);
  formulas.panel = id_column(data.panel);
  formulas.cluster = id_column(data.cluster);
}

void compile_alternatives(const Model& model, Scope& scope, Formulas& formulas) {
  Graph& graph = formulas.graph;
  const NodeId common = model.every_alternative ? scope.parse(*model.every_alternative, on_anything) : Graph::zero;
  if (!model.is_labelled()) formulas.alternatives.push_back({.utility = common});
  std::map<NodeId, const std::string*> owners;
  for (const Model::Alternative& alternative : model.alternatives) {
    const std::string_view id = trim(alternative.id.text);
    const std::optional<double> number = exact_number(id);
    Formulas::Alternative& compiled = formulas.alternatives.emplace_back();
    compiled.id = number ? graph.constant(*number) : graph.text(id);
    if (const auto [owner, is_new] = owners.emplace(compiled.id, &alternative.name); !is_new) {
      refuse_at(model, {&alternative.id, 0}, fmt::format("this is already the id of {}.", quote(*owner->second)));
    }
    if (alternative.available) compiled.available = scope.parse(*alternative.available, on_data);
    const NodeId own = alternative.utility ? scope.parse(*alternative.utility, on_anything) : Graph::zero;
    compiled.utility = graph.apply(Operation::add, common, own);
  }
}

kernels::Distribution distribution_of(const Model& model, const Formula& formula) {
  const std::wstring name = fold(formula.text);
  if (name == L"normal") return kernels::Distribution::normal;
  if (name == L"uniform") return kernels::Distribution::uniform;
  if (name == L"triangular") return kernels::Distribution::triangular;
  refuse_at(model, {&formula, 0},
            "a draw is 'normal', 'uniform' or 'triangular'. Write others from these, such as "
            "exp(mean + sd * z) for a lognormal.");
}

void require_parameters_used(const Model& model, const Formulas& formulas) {
  const auto parameters_below = [&](std::span<const NodeId> from) {
    std::vector<bool> used(model.parameters.size());
    for (const NodeId id : formulas.graph.reachable(from)) {
      if (formulas.graph[id].kind == Kind::parameter) used[formulas.graph[id].index] = true;
    }
    return used;
  };
  const std::vector<bool> in_likelihood = parameters_below(formulas.likelihood_roots());
  const std::vector<bool> in_derived = parameters_below(formulas.derived);
  for (std::size_t index = 0; index < model.parameters.size(); ++index) {
    const Model::Parameter& parameter = model.parameters[index];
    if (in_likelihood[index] || (parameter.fixed && in_derived[index])) continue;
    const std::string unused = fmt::format("the parameter {} is declared, but nothing uses it", quote(parameter.name));
    // Most often the utility has it misspelt, where it passes for a column.
    const std::vector<std::string>& columns = formulas.graph.columns();
    if (const std::string* typo = nearest(parameter.name, columns);
        typo != nullptr && (*typo)[0] == parameter.name[0]) {
      refuse_at(model, formulas.column_spots.at(*typo),
                fmt::format("{} (line {}). Did you mean it here, for {}?", unused, parameter.line, quote(*typo)));
    }
    refuse("{}: {}. Use it in a utility, or remove it.", model.place(parameter.line), unused);
  }
}

}  // namespace

std::vector<NodeId> Formulas::utilities() const {
  std::vector<NodeId> nodes(alternatives.size());
  std::ranges::transform(alternatives, nodes.begin(), &Alternative::utility);
  return nodes;
}

std::vector<NodeId> Formulas::likelihood_roots() const {
  std::vector<NodeId> roots = utilities();
  for (const Nest& nest : nests) {
    roots.push_back(nest.lambda);
    for (const auto* members : {&nest.alternatives, &nest.nests}) {
      for (const Member& member : *members) roots.push_back(member.share);
    }
  }
  return roots;
}

std::vector<NodeId> Formulas::data_roots() const {
  std::vector<NodeId> roots = utilities();
  for (const Alternative& each : alternatives) roots.push_back(each.available);
  for (const auto& root : {keep, choice, weight, frequency, situation, alternative, panel, cluster}) {
    if (root) roots.push_back(*root);
  }
  return roots;
}

bool Formulas::is_mixed() const {
  return std::ranges::any_of(alternatives,
                             [&](const Alternative& each) { return (graph[each.utility].depends & on_draws) != 0; });
}

Formulas compile(const Model& model, std::span<const Model::Named> extras) {
  Formulas formulas;
  Scope scope(model, formulas.graph, formulas.column_spots);
  compile_data(model, scope, formulas);
  compile_alternatives(model, scope, formulas);
  formulas.nests = compile_nests(model, scope);
  for (const Model::Named& definition : model.definitions)
    formulas.definitions.push_back(scope.meaning(definition.name));
  for (const Model::Named& extra : extras) formulas.extras.push_back(scope.parse(extra.formula, on_data, true));
  for (const Model::Named& draw : model.draws) formulas.draws.push_back(distribution_of(model, draw.formula));
  for (const Model::Named& derived : model.derived) {
    scope.define(derived.name, derived.formula.line,
                 formulas.derived.emplace_back(scope.parse(derived.formula, on_parameters)));
  }
  require_parameters_used(model, formulas);
  if (formulas.is_mixed()) {
    std::vector<NodeId> roots = formulas.utilities();
    for (const Formulas::Alternative& alternative : formulas.alternatives) roots.push_back(alternative.available);
    formulas.attributes = columns_below(formulas.graph, roots);
  }
  return formulas;
}

std::vector<ColumnRequest> columns_used(const Formulas& formulas) {
  std::vector<ColumnRequest> requests;
  for (std::string& name : columns_below(formulas.graph, formulas.data_roots())) requests.push_back({std::move(name)});
  for (const auto& id : {formulas.situation, formulas.alternative, formulas.panel, formulas.cluster}) {
    if (id) requests.push_back({formulas.graph.columns()[formulas.graph[*id].index], true});
  }
  return requests;
}

std::vector<std::string> absent_columns(const Graph& graph, NodeId root, const Table& table) {
  std::vector<std::string> names = columns_below(graph, {&root, 1});
  std::erase_if(names, [&](const std::string& name) { return table.find(name) != nullptr; });
  return names;
}

void check_columns(const Model& model, const Formulas& formulas, const Table& table) {
  const std::set<std::string_view> columns(table.names().begin(), table.names().end());
  std::vector<std::string> known = table.names();
  const auto declare = [&](const std::string& name, std::size_t line, std::string_view what) {
    if (columns.contains(name)) {
      refuse("{}: {} is both a {} and a column of {}. Rename the {}.", model.place(line), quote(name), what,
             table.source(), what);
    }
    known.push_back(name);
  };
  for (const auto& parameter : model.parameters) declare(parameter.name, parameter.line, "parameter");
  for (const auto& definition : model.definitions) declare(definition.name, definition.formula.line, "definition");
  for (const auto& draw : model.draws) declare(draw.name, draw.formula.line, "draw");

  for (const auto& codes : model.data.missing) {
    if (match_column(codes.first, table.names(), table.source())) continue;
    refuse("{}: data.missing names {}, which is not a column of {}.{}", model.source, quote(codes.first),
           table.source(), suggestion(codes.first, table.names()));
  }

  const bool is_utf8 =
      std::ranges::all_of(table.names(), [](const std::string& name) { return decode_utf8(name).has_value(); });
  for (const std::string& name : columns_below(formulas.graph, formulas.data_roots())) {
    if (table.find(name) != nullptr) continue;
    std::string advice = suggestion(name, known);
    if (advice.empty() && !table.names().empty()) {
      std::vector<std::string> quoted(table.names().size());
      std::ranges::transform(table.names(), quoted.begin(), quote);
      advice = fmt::format(" The columns are {}.", list_of(quoted));
    }
    if (!is_utf8) advice += " The file's header is not UTF-8: name its encoding in data.encoding.";
    if (table.names().size() == 1 && table.is_from_file())
      advice += " If the file has more columns, name what divides them in data.separator.";
    refuse_at(model, formulas.column_spots.at(name),
              fmt::format("{} is not a declared parameter, a definition or a column of {}.{}", quote(name),
                          table.source(), advice));
  }
}

}  // namespace logsum
