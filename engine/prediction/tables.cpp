#include "engine/prediction/tables.hpp"

#include <algorithm>

#include "kernels/parallel.hpp"

namespace logsum {
namespace {

void add_columns(const Component& component, const Forecast& forecast, const DataOrder& order, Table& table) {
  const Situations& all = component.situations();
  const std::string prefix = component.part().outcome != nullptr ? component.part().name() + "_" : "";
  const auto add = [&](const std::string& name, const auto& of_situation) {
    table.add(name, kernels::tabulate(table.rows(), [&](std::size_t at) {
                const std::uint32_t own = all.situation_of(order.observations[at]);
                return own == Situations::none ? NAN : of_situation(own);
              }));
  };
  const bool is_mean = component.family().traits().predicts == Family::Predicts::mean;
  if (all.is_long())
    table.add("probability",
              kernels::tabulate(table.rows(), [&](std::size_t at) { return forecast.cells[order.entries[at]]; }));
  for (std::size_t which = 0; const std::string& name : quantities(component)) {
    if (!all.is_long() || all.outside == which)
      add(fmt::format("{}{}{}", is_mean ? "" : "p_", prefix, name),
          [&](std::size_t own) { return forecast.cells[all.cell(own, which)]; });
    ++which;
  }
  if (component.part().choice) add(prefix + "logsum", [&](std::size_t own) { return forecast.logsum[own]; });
}

}  // namespace

Table identify(const Design& design, std::span<const std::uint32_t> rows, std::vector<std::string> names,
               std::span<const NodeId> ids, bool with_number) {
  const Table& data = design.binding().table();
  const Graph& graph = design.formulas().graph;
  for (const NodeId id : ids) names.push_back(graph.columns()[graph[id].index]);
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

DataOrder data_order(const Design& design) {
  const Situations& first = design.components()[0].situations();
  const Entries& all = first.is_long() ? static_cast<const Entries&>(first) : design.observations();
  const std::size_t rows = design.binding().table().rows();
  const auto entry_of = kernels::tabulate(rows, [](std::size_t /*row*/) { return Situations::none; });
  const kernels::Buffer<std::uint32_t> observation_of(rows);
  kernels::for_each_index(all.count, [&](std::size_t observation) {
    for (std::size_t entry = all.first_entry(observation); entry < all.first_entry(observation + 1); ++entry) {
      if (first.is_outside(observation, entry)) continue;
      entry_of[all.rows[entry]] = static_cast<std::uint32_t>(entry);
      observation_of[all.rows[entry]] = static_cast<std::uint32_t>(observation);
    }
  });
  DataOrder order{kernels::indices_where(rows, [&](std::size_t row) { return entry_of[row] != Situations::none; })};
  order.observations =
      kernels::tabulate(order.rows.size(), [&](std::size_t at) { return observation_of[order.rows[at]]; });
  order.entries = kernels::tabulate(order.rows.size(), [&](std::size_t at) { return entry_of[order.rows[at]]; });
  return order;
}

Table tabulate_rows(const Design& design, std::span<const Forecast> forecasts,
                    const std::vector<std::string>& more_ids) {
  const Formulas& formulas = design.formulas();
  std::vector<NodeId> ids = formulas.panel;
  ids.insert(ids.end(), formulas.situation.begin(), formulas.situation.end());
  if (formulas.alternative) ids.push_back(*formulas.alternative);
  const DataOrder order = data_order(design);
  Table table = identify(design, order.rows, more_ids, ids, !formulas.alternative);
  for (std::size_t index = 0; index < forecasts.size(); ++index) {
    if (forecasts[index].means.size() > 0) add_columns(design.components()[index], forecasts[index], order, table);
  }
  return table;
}

}  // namespace logsum
