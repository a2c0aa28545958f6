#include "engine/model/columns.hpp"

#include <algorithm>
#include <set>

#include "engine/support/text.hpp"

namespace logsum {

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

std::vector<ColumnRequest> columns_used(const Formulas& formulas) {
  std::vector<ColumnRequest> requests;
  for (std::string& name : columns_below(formulas.graph, formulas.data_roots())) requests.push_back({std::move(name)});
  std::vector<NodeId> ids = formulas.ids();
  if (formulas.alternative) ids.push_back(*formulas.alternative);
  for (const Formulas::Join& join : formulas.joins)
    std::ranges::copy_if(join.keys, std::back_inserter(ids),
                         [&](NodeId key) { return formulas.graph[key].reads_cell(); });
  for (std::string& name : columns_below(formulas.graph, ids)) requests.push_back({std::move(name), true});
  if (formulas.column_spots.contains("alternative")) requests.push_back({"alternative"});
  return requests;
}

std::vector<std::string> absent_columns(const Graph& graph, std::span<const NodeId> roots, const Table& table) {
  std::vector<std::string> names = columns_below(graph, roots);
  std::erase_if(names, [&](const std::string& name) { return table.locate(name).column != nullptr; });
  return names;
}

void check_columns(const Model& model, const Formulas& formulas, const Table& table) {
  for (const Model::JoinedTable& joined : model.tables) {
    if (table.attached(joined.name) == nullptr)
      refuse("{} needs the table {} with its data.", model.source, quote(joined.name));
  }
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
  for (const auto& draw : model.draws) declare(draw.name, draw.distribution.line, "draw");

  for (const auto& codes : model.data.missing) {
    if (codes.first.empty() || table.locate(codes.first).table != &table ||
        match_column(codes.first, table.names(), table.source()))
      continue;
    refuse("{}: data.missing names {}, which is not a column of {}.{}", model.source, quote(codes.first),
           table.source(), suggestion(codes.first, table.names()));
  }

  const bool is_utf8 =
      std::ranges::all_of(table.names(), [](const std::string& name) { return decode_utf8(name).has_value(); });
  std::vector<NodeId> roots = formulas.data_roots();
  std::ranges::copy(formulas.ids(), std::back_inserter(roots));
  if (formulas.alternative) roots.push_back(*formulas.alternative);
  for (const std::string& name : absent_columns(formulas.graph, roots, table)) {
    if (const Table& other = *table.locate(name).table; &other != &table) {
      const std::string_view column = JoinedName::of(name).value().column;
      refuse_at(model, formulas.column_spots.at(name),
                fmt::format("{} is not a column of {}.{} It has {}.", quote(column), other.source(),
                            suggestion(column, other.names()), list_of(other.names())));
    }
    std::string advice = suggestion(name, known);
    if (name == "class") advice = " For latent classes, give their count under [classes].";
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
