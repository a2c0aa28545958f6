#include "engine/design/zone_program.hpp"

#include <algorithm>
#include <map>

#include "engine/model/joins.hpp"
#include "kernels/packing.hpp"

namespace logsum {
namespace {

/// A column of cells. `fill(set, its cells)` writes one set, and the padding repeats the last cell.
template <class Value, class Fill>
Value* by_set(const ZoneSets& sets, kernels::Arena& arena, const Fill& fill) {
  auto* cells = arena.allocate<Value>(sets.cells);
  for (std::size_t set = 0; set < sets.trips.size(); ++set) fill(set, cells + set * sets.width);
  Value* end = cells + sets.trips.size() * sets.width;
  std::fill(end, cells + sets.cells, end[-1]);
  return cells;
}

}  // namespace

ZoneProgram::ZoneProgram(const Zones& zones, const Binding& binding, std::span<const NodeId> outputs)
    : zones_(zones), binding_(binding) {
  const Graph& graph = binding.graph();
  const auto parts = parts_by_side(zones.formulas(), graph, outputs);
  std::map<NodeId, Source> sources;
  for (const Formulas::Side side : {Formulas::trips, Formulas::zones, Formulas::pairs}) {
    for (std::size_t position = 0; const NodeId part : parts.at(side)) sources[part] = {side, position++};
  }
  of_cells_ = Program(graph, outputs, [&](NodeId id) { return sources.contains(id); });
  of_trips_ = Program(graph, parts[Formulas::trips]);
  for (const NodeId part : parts[Formulas::zones]) of_zones_.push_back(evaluate_on_zones(part));
  for (const NodeId part : parts[Formulas::pairs]) of_pairs_.push_back(find_pairs(graph[part]));
  for (const Program::Input& input : of_cells_.inputs()) sources_.push_back(sources.at(input.id));
}

ZoneProgram::OfZones ZoneProgram::evaluate_on_zones(NodeId root) const {
  const Rows rows = zones_.rows();
  const auto padded = kernels::tabulate(kernels::round_up(rows.size()) + most_padding,
                                        [&](std::size_t slot) { return rows[std::min(slot, rows.size() - 1)]; });
  kernels::Buffer<double> values = binding_.evaluate(root, padded);
  const bool is_finite = kernels::are_finite(values.data(), values.size());
  return {std::move(values), is_finite};
}

ZoneProgram::OfPairs ZoneProgram::find_pairs(const Node& leaf) const {
  const auto is_home = [&](const JoinedData::Pairs& each) { return &each.table == &binding_.table_of(leaf); };
  const JoinedData::Pairs& pairs = *std::ranges::find_if(zones_.data().pairs(), is_home);
  auto codes = kernels::tabulate(zones_.size(), [&](std::size_t slot) { return pairs.by_zone[zones_.rows()[slot]]; });
  const auto leaps = [](KeyIndex::Code a, KeyIndex::Code b) { return a + 1 != b; };
  const bool is_in_order = pairs.index->is_in_order() && std::ranges::adjacent_find(codes, leaps) == codes.end();
  return {&pairs, std::move(codes), is_in_order};
}

Operand ZoneProgram::load(const Operand& of_trips, const ZoneSets& sets, kernels::Arena& arena) {
  if (of_trips.uniform || sets.trips.size() == 1) return uniform(of_trips.values[0], arena);
  return {by_set<double>(sets, arena,
                         [&](std::size_t set, double* own) { std::fill_n(own, sets.width, of_trips.values[set]); })};
}

Operand ZoneProgram::load(const OfZones& column, const ZoneSets& sets, kernels::Arena& arena) {
  const double* values = column.values.data();
  if (sets.slots == nullptr && sets.trips.size() == 1) return {.values = values, .is_borrowed = column.is_finite};
  const auto fill = [&](std::size_t set, double* own) {
    if (sets.slots == nullptr) std::copy_n(values, sets.width, own);
    for (std::size_t at = 0; sets.slots != nullptr && at < sets.width; ++at)
      own[at] = values[sets.slots[set * sets.width + at]];
  };
  return {by_set<double>(sets, arena, fill)};
}

Operand ZoneProgram::load(const OfPairs& column, const Node& leaf, const ZoneSets& sets, kernels::Arena& arena) const {
  const auto row_of = [&, &pairs = *column.pairs](std::size_t set, std::size_t slot) {
    return pairs.index->row(pairs.by_trip[sets.trips[set]] + column.codes[slot]);
  };
  if (column.is_in_order && sets.slots == nullptr && leaf.kind == Kind::column && !binding_.has_missing_codes(leaf)) {
    const auto copy_run = [&](std::size_t set, double* own) {
      const std::uint32_t first = row_of(set, 0);
      first == Table::no_row ? std::fill_n(own, sets.width, NAN)
                             : std::copy_n(binding_.cells(leaf) + first, sets.width, own);
    };
    const double* values = by_set<double>(sets, arena, copy_run);
    if (kernels::are_finite(values, sets.cells)) return {values};
  }
  const auto find_rows = [&](std::size_t set, std::uint32_t* own) {
    for (std::size_t at = 0; at < sets.width; ++at)
      own[at] = row_of(set, sets.slots != nullptr ? sets.slots[set * sets.width + at] : at);
  };
  const std::span rows(by_set<std::uint32_t>(sets, arena, find_rows), sets.cells);
  if (std::ranges::max(rows) != Table::no_row) return binding_.load(leaf, rows, false, arena);
  const std::span found = arena.copy(rows);
  std::ranges::replace(found, Table::no_row, 0);
  const std::span values = arena.copy(std::span(binding_.load(leaf, found, false, arena).values, sets.cells));
  for (std::size_t cell = 0; cell < sets.cells; ++cell) values[cell] = rows[cell] == Table::no_row ? NAN : values[cell];
  return {values.data()};
}

std::span<const Operand> ZoneProgram::run(const ZoneSets& sets, kernels::Arena& arena) const {
  const std::span<const Operand> of_trips = binding_.run(of_trips_, Rows(sets.trips).padded(arena), arena);
  return of_cells_.run(sets.cells, arena, [&](const Program::Input& input) {
    const auto [side, position] = sources_[&input - of_cells_.inputs().data()];
    if (side == Formulas::trips) return load(of_trips[position], sets, arena);
    return side == Formulas::zones ? load(of_zones_[position], sets, arena)
                                   : load(of_pairs_[position], input.node, sets, arena);
  });
}

}  // namespace logsum
