#include "engine/mixing/draw_frames.hpp"

#include <algorithm>

#include "kernels/logit.hpp"
#include "kernels/packing.hpp"

namespace logsum {

std::span<const Operand> DrawFrames::run(const Program& program, const ChainRule& point, std::size_t lanes,
                                         kernels::Arena& arena) const {
  return program.run(lanes, arena, [&](const Program::Input& input) {
    return input.node.kind == Kind::draw ? Operand{draws[input.node.index], false}
                                         : uniform(point.value_of(input.node), arena);
  });
}

/// The slope of a taste in its mean is 1 throughout, and all those share a column.
const double* DrawFrames::column_of(Operand output) {
  const bool is_one = output.uniform && output.values[0] == 1;
  return is_one ? ones_ : expand(output, lanes_, arena_);
}

bool DrawFrames::set_tastes(const ChainRule& point, std::size_t lanes, const double* weights) {
  kernels::Arena& arena = arena_;
  const Coordinates& layout = point.layout();
  const Jet& jet = layout.random.jet;
  arena.clear();
  lanes_ = lanes;
  ones_ = arena.filled(lanes_, 1.0);
  weights_ = weights != nullptr ? weights : ones_;
  tastes_ = arena.filled(layout.count, Taste{});

  const auto outputs = run(jet.program(point.order()), point, lanes, arena);
  auto output = outputs.begin();
  const auto next = [&] { return column_of(*output++); };
  const auto append = [](auto& span, auto* item) { span = {span.empty() ? item : span.data(), span.size() + 1}; };
  for (const std::size_t coordinate : layout.random.coordinates) {
    tastes_[coordinate].values = next();
    if (kernels::classify(tastes_[coordinate].values, lanes_) == kernels::Content::not_finite) return false;
  }
  if (point.order() == Order::value) return true;
  for (auto* column = arena.allocate<kernels::Column>(jet.slopes().size()); const Jet::Slope& slope : jet.slopes()) {
    *column = {next(), slope.parameter};
    append(tastes_[layout.random.coordinates[slope.expression]].slopes, column++);
  }
  if (point.order() == Order::gradient) return true;
  for (auto* second = arena.allocate<SecondDerivative>(jet.curvatures().size());
       const Jet::Curvature& curvature : jet.curvatures()) {
    *second = {next(), 1, 0, curvature.first, curvature.second};
    append(tastes_[layout.random.coordinates[curvature.expression]].second_derivatives, second++);
  }
  return true;
}

/// The roles swap here: the situation's data are the multipliers, and the tastes are the columns.
void DrawFrames::load_slot(std::size_t slot, kernels::Columns terms, std::size_t cell, const ChainRule& point) {
  kernels::Arena& arena = frame_.arena;
  auto* columns = arena.allocate<kernels::Column>(terms.size() + 1);
  double* multipliers = arena.allocate(terms.size() + 1);
  columns[0] = {ones_, 0};
  double certain = 0;  // The point has 0 for a random coefficient.
  std::size_t count = 1;
  for (const kernels::Column& term : terms) {
    const double value = term.values[cell];
    certain += value * point.coordinates()[term.coordinate];
    const double* taste = tastes_[term.coordinate].values;
    if (taste == nullptr || value == 0) continue;
    columns[count] = {taste, count};
    multipliers[count++] = value;
  }
  multipliers[0] = certain;
  kernels::combine({columns, count}, multipliers, nullptr, frame_.utility + slot * lanes_, lanes_);
  if (point.order() == Order::value) return;

  const auto moves = [&](const kernels::Column& term) { return point.layout().moves_with_any(term.coordinate); };
  std::size_t slopes = 0;
  for (const kernels::Column& term : terms)
    slopes += moves(term) ? std::max<std::size_t>(1, tastes_[term.coordinate].slopes.size()) : 0;
  if (slopes == 0) return;
  kernels::ColumnSum jacobian(design_->coordinates().count, slopes, lanes_, arena);
  for (const kernels::Column& term : terms) {
    const double value = term.values[cell];
    const Taste& taste = tastes_[term.coordinate];
    if (value == 0 || !moves(term)) continue;
    const kernels::Column itself{ones_, term.coordinate};
    jacobian.add_scaled(taste.values == nullptr ? kernels::Columns(&itself, 1) : taste.slopes, value);
    for (const SecondDerivative& own : taste.second_derivatives)
      frame_.second_derivatives.push_back({own.values, value, slot, own.first, own.second});
  }
  frame_.groups[slot].columns = jacobian.columns();
}

void DrawFrames::load_observed(const Component& component, const PackedBlock& packed, std::size_t row) {
  double chosen = packed.chosen[row];
  if (component.situations().observed != Situations::Observed::level)
    chosen =
        static_cast<double>(std::ranges::find(packed_slots_, static_cast<std::size_t>(chosen)) - packed_slots_.begin());
  frame_.block.chosen = frame_.arena.filled(lanes_, chosen);
  if (packed.marks == nullptr) return;
  double* marks = frame_.arena.allocate(packed_slots_.size() * lanes_);
  for (std::size_t slot = 0; slot < packed_slots_.size(); ++slot)
    std::fill_n(marks + slot * lanes_, lanes_, packed.marks[packed.cell(packed_slots_[slot], row)]);
  frame_.block.marks = marks;
}

/// The plain columns, and the member of each indexed one that the cell has.
static kernels::Columns columns_in(const kernels::Group& group, std::size_t cell, kernels::Arena& arena) {
  if (group.indexed.empty()) return group.columns;
  auto* columns = arena.allocate<kernels::Column>(group.columns.size() + group.indexed.size());
  kernels::Column* end = std::ranges::copy(group.columns, columns).out;
  for (const kernels::IndexedColumn& column : group.indexed)
    *end++ = {column.values, column.coordinates[column.levels[cell]]};
  return {columns, end};
}

const PackedBlock& DrawFrames::fill(const Component& component, PackedBlock stub, std::size_t row) {
  stub.situations = stub.situations.subspan(row, 1);
  filling_.clear();
  return filled_ = component.packer().fill(stub, filling_);
}

bool DrawFrames::load_frame(const Component& component, Population::Location location, const ChainRule& point) {
  const PackedBlock& stored = component.packing().blocks[location.block];
  const PackedBlock& packed = stored.is_stub() ? fill(component, stored, location.row) : stored;
  const std::size_t row = stored.is_stub() ? 0 : location.row;
  packed_ = &packed;
  row_ = row;
  packed_slots_.clear();
  slot_terms_.clear();
  for (std::size_t slot = 0; slot < packed.slots_in(row); ++slot) {
    if (packed.is_open(slot, row)) packed_slots_.push_back(slot);
  }
  frame_.start(component, lanes_, packed_slots_.size(), packed_slots_.size());
  frame_.block.weight = weights_;
  if (stored.is_stub()) frame_.block.alternatives = packed_slots_;
  load_observed(component, packed, row);
  for (std::size_t slot = 0; slot < packed_slots_.size(); ++slot) {
    const std::size_t group_index = std::min(packed_slots_[slot], packed.groups.size() - 1);
    const kernels::Group& group = packed.groups[group_index];
    const std::size_t cell = packed.cell(packed_slots_[slot] - group.first_slot, row);
    frame_.groups[slot] = {group.index, slot, 1, {}};
    load_slot(slot, slot_terms_.emplace_back(columns_in(group, cell, frame_.arena), cell).first, cell, point);
    const auto input = [&](std::size_t position) {
      return uniform(packed.inputs[group_index][position][cell], frame_.arena);
    };
    if (!frame_.add_remainder(slot, nullptr, point, input, [&](std::size_t variable) {
          return Operand{draws[variable], false};
        }))
      return false;
  }
  return true;
}

/// A column of several slots, with each row times the value in its lane.
const double* DrawFrames::times_lanes(const double* values, std::size_t slots, const double* by_lane,
                                      std::size_t first_lane) {
  if (by_lane == ones_) return values;
  return kernels::weighted({.rows = frame_.block.rows, .slots = slots, .weight = by_lane + first_lane}, values,
                           frame_.arena);
}

/// Adds the random terms to a group's index, and replaces their columns by their slopes in the parameters.
void DrawFrames::add_tastes(std::size_t index, std::size_t first_lane, const ChainRule& point) {
  kernels::Group& group = frame_.groups[index];
  const std::size_t most_columns = group.columns.size() + point.layout().random.jet.slopes().size();
  auto* columns = frame_.arena.allocate<kernels::Column>(most_columns);
  kernels::Column* end = columns;
  for (const kernels::Column& term : group.columns) {
    const Taste& taste = tastes_[term.coordinate];
    if (taste.values == nullptr) {
      if (point.layout().moves_with_any(term.coordinate)) *end++ = term;
      continue;
    }
    const auto times = [&](const double* by_lane) {
      return times_lanes(term.values, group.slots, by_lane, first_lane);
    };
    const std::size_t rows = frame_.block.rows;
    kernels::add_to(frame_.utility + group.first_slot * rows, times(taste.values), 1, group.slots * rows);
    for (const kernels::Column& slope : taste.slopes) *end++ = {times(slope.values), slope.coordinate};
    for (const SecondDerivative& own : taste.second_derivatives)
      frame_.second_derivatives.push_back({times(own.values), 1, index, own.first, own.second});
  }
  group.columns = {columns, end};
}

Frame* DrawFrames::load_block(const Component& component, const PackedBlock& packed, std::size_t first_lane,
                              const ChainRule& point) {
  if (!design_->has_draws() || &component == design_->membership())
    return frame_.load(component, packed, point) ? &frame_ : nullptr;
  frame_.load_terms(component, packed, point);
  for (std::size_t index = 0; index < packed.groups.size(); ++index) {
    add_tastes(index, first_lane, point);
    const auto in_each_slot = [&](std::size_t variable) {
      const std::size_t slots = packed.groups[index].slots;
      return Operand{times_lanes(frame_.arena.filled(slots * packed.rows, 1.0), slots, draws[variable], first_lane)};
    };
    if (!frame_.add_packed_remainder(index, packed, point, in_each_slot)) return nullptr;
  }
  return &frame_;
}

}  // namespace logsum
