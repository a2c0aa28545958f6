#include "engine/design/joined_data.hpp"

#include <algorithm>
#include <map>

#include "engine/expression/explain.hpp"
#include "engine/model/columns.hpp"
#include "engine/model/joins.hpp"
#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

using Code = KeyIndex::Code;
using Side = Formulas::Side;

Code part_of(const KeyIndex& index, std::size_t key, const Binding& binding, double value) {
  return Vocabulary::is_code(value) ? index.part(key, binding.text(value)) : index.part(key, value);
}

}  // namespace

JoinedData::JoinedData(const Model& model, const Formulas& formulas, const Table& table)
    : model_(model), formulas_(formulas), table_(table) {
  check_columns(model, formulas, table);
  if (formulas.joins.empty()) return;
  rows_ = table;
  homes_.resize(formulas.graph.columns().size());
  std::vector<NodeId> roots = formulas.data_roots();
  std::ranges::copy(formulas.ids(), std::back_inserter(roots));
  std::ranges::copy(formulas.extras, std::back_inserter(roots));
  std::map<std::size_t, std::vector<std::string>> columns_by_join;
  for (std::string& column : columns_below(formulas.graph, roots)) {
    const auto join = join_of(formulas, column);
    if (join && table.locate(column).column != nullptr) columns_by_join[*join].push_back(std::move(column));
  }
  for (const auto& [join, columns] : columns_by_join) add(join, columns);
}

const KeyIndex& JoinedData::index_of(std::size_t table) {
  const Model::JoinedTable& written = model_.tables[table];
  std::vector<std::string> keys(written.on.size());
  std::ranges::transform(written.on, keys.begin(), &Model::Named::name);
  return indices_.try_emplace(table, *table_.attached(written.name), keys).first->second;
}

kernels::Buffer<Code> JoinedData::codes(const Formulas::Join& join, Side side) {
  const KeyIndex& index = index_of(join.table);
  const Rows all = Rows::range(0, (side == Side::zones ? zones() : rows()).rows());
  auto sums = kernels::tabulate(all.size(), [](std::size_t /*row*/) { return Code{0}; });
  for (std::size_t key = 0; key < join.keys.size(); ++key) {
    const std::span root(&join.keys[key], 1);
    if (std::max(Side::trips, side_of(formulas_, formulas_.graph, root)) != side) continue;
    const Binding binding = bind(root);
    binding.scan(root[0], all, [&](std::size_t row, std::span<const double> values) {
      for (const double value : values) sums[row++] += part_of(index, key, binding, value);
    });
  }
  return sums;
}

void JoinedData::add(std::size_t position, std::span<const std::string> columns) {
  const Formulas::Join& join = formulas_.joins[position];
  const Table& source = *table_.attached(model_.tables[join.table].name);
  const KeyIndex& index = index_of(join.table);
  Table* home = nullptr;
  if (join.keys.empty() || join.side == Side::pairs) {
    if (source.rows() == 0) refuse("{} has no rows of data.", source.source());
    home = join.keys.empty()
               ? &zones_.emplace(source)
               : &pairs_.emplace_back(Pairs{source, &index, codes(join, Side::trips), codes(join, Side::zones)}).table;
    for (const std::string& name : columns) home->alias(name, *table_.locate(name).column);
  } else {
    home = join.side == Side::zones ? &zones_.value() : &rows_.value();
    const auto own = codes(join, join.side);
    const auto found = kernels::tabulate(own.size(), [&](std::size_t row) { return index.row(own[row]); });
    for (const std::string& name : columns) home->gather(name, table_.locate(name), found);
  }
  const std::vector<std::string>& names = formulas_.graph.columns();
  for (const std::string& name : columns) homes_[std::ranges::find(names, name) - names.begin()] = home;
}

Binding JoinedData::bind(std::span<const NodeId> roots, std::span<const NodeId> ids) const {
  return {
      formulas_.graph, roots, ids, rows(), model_.data.missing, {homes_, std::bind_front(&JoinedData::explain, this)}};
}

Binding JoinedData::focus(const Binding& binding, std::uint32_t row, std::uint32_t zone) const {
  return binding.at([&](const Table& table) {
    for (const Pairs& each : pairs_) {
      if (&table == &each.table) return each.index->row(each.by_trip[row] + each.by_zone[zone]);
    }
    return &table == &rows() ? row : zone;
  });
}

std::optional<Explanation> JoinedData::explain(const Binding& binding, const Node& leaf, std::uint32_t row) const {
  const std::string& column = binding.graph().columns()[leaf.index];
  const auto position = join_of(formulas_, column);
  if (!position || formulas_.joins[*position].keys.empty()) return std::nullopt;
  const Formulas::Join& join = formulas_.joins[*position];
  const Model::JoinedTable& written = model_.tables[join.table];
  const KeyIndex& index = indices_.at(join.table);
  Code code = 0;
  std::vector<std::string> keys;
  for (std::size_t key = 0; const double value : binding.evaluate(join.keys, row)) {
    if (std::isnan(value)) return explain_missing(binding, join.keys[key], row);
    code += part_of(index, key, binding, value);
    keys.push_back(fmt::format("{} = {}", written.on[key++].name, binding.text(value)));
  }
  if (index.row(code) != Table::no_row) return std::nullopt;
  return Explanation{fmt::format("{} has no row with {}", table_.attached(written.name)->source(), list_of(keys)),
                     "add that row, or mend the key", fmt::format("not missing({})", column)};
}

}  // namespace logsum
