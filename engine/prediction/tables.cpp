#include "engine/prediction/tables.hpp"

#include <algorithm>
#include <map>

#include "kernels/parallel.hpp"

namespace logsum {
namespace {

void add_columns(const Component& component, const ShareNames& names, const Forecast& forecast, const DataOrder& order,
                 const std::string& version, Table& table) {
  const Situations& all = component.situations();
  const std::string prefix = component.part().outcome != nullptr ? component.part().name() + "_" : "";
  const auto add = [&](const std::string& name, const auto& of_situation) {
    table.add(version + name, kernels::tabulate(table.rows(), [&](std::size_t at) {
                const std::uint32_t own = all.situation_of(order.observations[at]);
                return own == Situations::none ? NAN : of_situation(own);
              }));
  };
  const bool is_mean = component.family().traits().predicts == Family::Predicts::mean;
  const bool is_amount = component.family().traits().predicts == Family::Predicts::amounts;
  if (all.is_long())
    table.add(version + (is_amount ? "amount" : "probability"),
              kernels::tabulate(table.rows(), [&](std::size_t at) { return forecast.cells[order.entries[at]]; }));
  const std::vector<std::string> outside{all.outside ? component.part().choice.value().alternatives[*all.outside].name
                                                     : ""};
  for (std::size_t which = 0; const std::string& name : all.is_unlabelled() ? outside : names.all()) {
    if ((!all.is_long() && !all.zones) || all.outside == which)
      add(fmt::format("{}{}{}",
                      is_mean     ? ""
                      : is_amount ? "amount_"
                                  : "p_",
                      prefix, name),
          [&](std::size_t own) { return forecast.cells[all.cell(own, which)]; });
    ++which;
  }
  if (!forecast.logsum.empty()) add(prefix + "logsum", [&](std::size_t own) { return forecast.logsum[own]; });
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

void add_forecasts(const Applied& applied, const std::map<std::size_t, Forecast>& forecasts, const std::string& prefix,
                   Table& table) {
  const DataOrder order = data_order(applied.design());
  for (const auto& [index, forecast] : forecasts)
    add_columns(applied.design().components()[index], applied.names(index), forecast, order, prefix, table);
}

Table tabulate_rows(const Applied& applied, const std::map<std::size_t, Forecast>& forecasts,
                    const std::vector<std::string>& more_ids) {
  const Design& design = applied.design();
  const Formulas& formulas = design.formulas();
  std::vector<NodeId> ids = formulas.panel;
  ids.insert(ids.end(), formulas.situation.begin(), formulas.situation.end());
  if (formulas.alternative) ids.push_back(*formulas.alternative);
  Table table = identify(design, data_order(design).rows, more_ids, ids, !formulas.alternative);
  add_forecasts(applied, forecasts, "", table);
  return table;
}

}  // namespace logsum
