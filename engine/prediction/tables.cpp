#include "engine/prediction/tables.hpp"

#include <algorithm>

#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

/// The id columns of the rows, with the row's number in the data if there is no id of the situation.
Table identify(const Design& design, std::span<const std::uint32_t> rows, std::vector<std::string> names,
               std::span<const std::optional<NodeId>> ids, bool with_number) {
  const Table& data = design.binding().table();
  const Graph& graph = design.formulas().graph;
  for (const auto& id : ids) {
    if (id) names.push_back(graph.columns()[graph[*id].index]);
  }
  std::vector<const Table::Column*> columns;
  for (const std::string& name : names) {
    const Table::Column* column = &data.require(name);
    if (std::ranges::count(columns, column) == 0) columns.push_back(column);
  }
  Table table = data.select(rows, columns);
  if (with_number)
    table.add("row", kernels::tabulate(rows.size(), [&](std::size_t index) { return rows[index] + 1.0; }));
  return table;
}

/// Each definition that is random, each other random coefficient by the name of its column, and each draw.
std::vector<std::pair<std::string, NodeId>> tastes_of(const Design& design) {
  const Formulas& formulas = design.formulas();
  const Graph& graph = formulas.graph;
  std::vector<std::pair<std::string, NodeId>> tastes;
  const auto add = [&](std::string name, NodeId node) {
    const bool is_taste = (graph[node].depends & (on_draws | on_data)) == on_draws;
    if (is_taste &&
        std::ranges::none_of(tastes, [&](const auto& known) { return known.first == name || known.second == node; }))
      tastes.emplace_back(std::move(name), node);
  };
  for (std::size_t index = 0; index < formulas.definitions.size(); ++index)
    add(design.model().definitions[index].name, formulas.definitions[index]);
  const std::vector<NodeId> ids = graph.reachable(formulas.utilities());
  for (const NodeId id : ids) {
    if (!graph[id].is(Operation::multiply)) continue;
    for (const std::size_t side : {0, 1}) {
      const Node& column = graph[graph[id].operands[side]];
      if (column.kind == Kind::column) add("taste_" + graph.columns()[column.index], graph[id].operands[1 - side]);
    }
  }
  for (const NodeId id : ids) {
    if (graph[id].kind == Kind::draw) add(design.model().draws[graph[id].index].name, id);
  }
  return tastes;
}

}  // namespace

DataOrder data_order(const Design& design) {
  const Situations& all = design.situations();
  constexpr std::uint32_t dropped = UINT32_MAX;
  const auto entry_of = kernels::tabulate(design.binding().table().rows(), [](std::size_t /*row*/) { return dropped; });
  DataOrder order{{}, {}, kernels::Buffer<std::uint32_t>(all.rows.size())};
  kernels::for_each_index(all.count, [&](std::size_t situation) {
    for (std::size_t entry = all.first_entry(situation), left = all.entries(situation); left > 0; ++entry, --left) {
      entry_of[all.rows[entry]] = static_cast<std::uint32_t>(entry);
      order.situations[entry] = static_cast<std::uint32_t>(situation);
    }
  });
  order.rows = kernels::indices_where(entry_of.size(), [&](std::size_t row) { return entry_of[row] != dropped; });
  order.entries = kernels::tabulate(order.rows.size(), [&](std::size_t index) { return entry_of[order.rows[index]]; });
  return order;
}

Table tabulate_rows(const Design& design, const Forecast& forecast, const std::vector<std::string>& more_ids) {
  const Formulas& formulas = design.formulas();
  const Situations& all = design.situations();
  const DataOrder order = data_order(design);
  Table table = identify(design, order.rows, more_ids,
                         std::array{formulas.panel, formulas.situation, formulas.alternative}, !formulas.alternative);
  const auto add = [&](const std::string& name, const auto& of_entry) {
    table.add(name, kernels::tabulate(table.rows(), [&](std::size_t index) { return of_entry(order.entries[index]); }));
  };
  if (all.is_long()) add("probability", [&](std::size_t entry) { return forecast.probability[entry]; });
  for (std::size_t index = 0; !all.is_long() && index < design.model().alternatives.size(); ++index) {
    add("p_" + design.model().alternatives[index].name,
        [&](std::size_t entry) { return forecast.probability[index * all.count + entry]; });
  }
  add("logsum", [&](std::size_t entry) { return forecast.logsum[order.situations[entry]]; });
  return table;
}

Table tabulate_people(const Design& design, const Simulation& simulation, const Vector& x,
                      const std::atomic<bool>* interrupt) {
  const Formulas& formulas = design.formulas();
  if (!formulas.is_mixed()) refuse("Individual tastes need a mixed model: one that uses [draws].");
  if (!formulas.choice)
    refuse(
        "Individual tastes are conditional on each person's choices, so they need data with choices, and no scenario.");
  const auto named = tastes_of(design);
  std::vector<NodeId> expressions;
  expressions.reserve(named.size());
  for (const auto& taste : named) expressions.push_back(taste.second);
  Tastes tastes = conditional_tastes(design, simulation, x, expressions, interrupt);
  const std::optional<NodeId> id = formulas.panel ? formulas.panel : formulas.situation;
  Table table = identify(design, tastes.rows, {}, {&id, 1}, !id);
  for (std::size_t index = 0; index < named.size(); ++index)
    table.add(named[index].first, std::move(tastes.means[index]));
  return table;
}

}  // namespace logsum
