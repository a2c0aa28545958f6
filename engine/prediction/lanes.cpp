#include "engine/prediction/lanes.hpp"

#include <algorithm>

#include "kernels/packing.hpp"

namespace logsum {

Factor product(const Factor& a, const Factor& b, std::size_t lanes, kernels::Arena& arena) {
  auto* slopes = arena.allocate<kernels::Column>(a.log_slopes.size() + b.log_slopes.size());
  kernels::Column* end = std::ranges::copy(b.log_slopes, std::ranges::copy(a.log_slopes, slopes).out).out;
  return {kernels::multiply(a.values, b.values, lanes, arena), {slopes, end}};
}

std::size_t Lanes::which(const Situations& all, std::size_t slot) const {
  const std::size_t own = are_draws() ? packed_slots[slot] : slot;
  if (all.zones) return own;
  // Among unlabelled alternatives, an outside one is the first, though a block may have left it out.
  return all.is_unlabelled() ? own + packed.groups[0].index : packed.groups[own].index;
}

const double* Lanes::measure(const Component& component, std::size_t number, const ChainRule& point) const {
  double* values = arena().allocate(frame.block.slots * size());
  for (std::size_t position = 0; const kernels::Group& group : frame.groups) {
    const std::size_t stored = are_draws() ? std::min(packed_slots[position], packed.groups.size() - 1) : position;
    const Terms::IndexTerms& index = component.terms().indices[group.index];
    const auto load = [&](const Program::Input& input) -> Operand {
      if (input.node.kind == Kind::draw) return {draws[input.node.index]};
      if (!input.node.is_data()) return uniform(point.value_of(input.node), arena());
      const double* column = packed.inputs[stored][index.position_of(input.id)];
      if (!are_draws()) return {column};
      return uniform(column[packed.cell(packed_slots[position] - packed.groups[stored].first_slot, packed_row)],
                     arena());
    };
    const std::size_t first = group.first_slot * size();
    const std::size_t cells = group.slots * size();
    const double* own = expand(index.measures[number].run(cells, arena(), load)[0], cells, arena());
    kernels::masked_product({&own, 1}, are_draws() || packed.offset == nullptr ? nullptr : packed.offset + first,
                            values + first, cells);
    ++position;
  }
  return values;
}

LaneFunction::LaneFunction(Graph& graph, const Binding& binding, NodeId expression, Order order) : binding_(binding) {
  std::vector<NodeId> outputs{expression};
  const auto of_leaf = [&](NodeId id) {
    return graph[id].kind == Kind::parameter && order > Order::value ? Gradient{{graph[id].index, Graph::one}}
                                                                     : Gradient{};
  };
  const std::vector<Gradient> gradients = differentiate(graph, outputs, of_leaf);
  for (const auto& [parameter, slope] : gradients[0]) {
    parameters_.push_back(parameter);
    outputs.push_back(slope);
  }
  program_ = Program(graph, outputs, [&](NodeId id) { return graph[id].is_data(); });
  for (const Program::Input& input : program_.inputs()) {
    if (input.node.is_data()) data_.push_back(input.id);
  }
  of_data_ = Program(graph, data_);
}

LaneFunction::Values LaneFunction::at(const Lanes& lanes, const Situations& all, const ChainRule& point,
                                      std::size_t latent_class) const {
  kernels::Arena& arena = lanes.arena();
  const std::span rows(arena.allocate<std::uint32_t>(lanes.situations.size()), lanes.situations.size());
  std::ranges::transform(lanes.situations, rows.begin(), [&](std::uint32_t own) { return all.first_row(own); });
  const std::span<const Operand> data = binding_.run(of_data_, Rows(rows).padded(arena), arena);
  const auto load = [&](const Program::Input& input) -> Operand {
    if (input.node.kind == Kind::draw) return {lanes.draws[input.node.index]};
    if (input.node.kind == Kind::latent_class) return uniform(static_cast<double>(latent_class + 1), arena);
    if (input.node.kind == Kind::parameter) return uniform(point.value_of(input.node), arena);
    const Operand own = data[std::ranges::lower_bound(data_, input.id) - data_.begin()];
    return {own.values, own.uniform || lanes.are_draws()};
  };
  const std::span<const Operand> outputs = program_.run(lanes.size(), arena, load);
  const std::span slopes(arena.allocate<kernels::Column>(parameters_.size()), parameters_.size());
  std::size_t count = 0;
  for (std::size_t k = 0; k < parameters_.size(); ++k) {
    const Operand& slope = outputs[k + 1];
    if (!slope.uniform || slope.values[0] != 0) slopes[count++] = {expand(slope, lanes.size(), arena), parameters_[k]};
  }
  return {expand(outputs[0], lanes.size(), arena), slopes.first(count)};
}

/// ∇ ln π_k = ∇v_k - Σ π ∇v.
Factor class_probabilities(const LaneFunction& membership, std::size_t classes, const Lanes& lanes,
                           const Situations& all, const ChainRule& point) {
  kernels::Arena& arena = lanes.arena();
  const std::size_t size = lanes.size();
  double* shares = arena.allocate(classes * size);
  auto* slopes = arena.allocate<kernels::Columns>(classes);
  for (std::size_t number = 0; number < classes; ++number) {
    const LaneFunction::Values utility = membership.at(lanes, all, point, number);
    std::copy_n(utility.values, size, shares + number * size);
    slopes[number] = utility.slopes;
  }
  kernels::normalise_rows(shares, classes, size, arena.allocate(size));
  kernels::ColumnSum log_slopes(point.layout().variables, point.layout().variables, size, arena);
  log_slopes.add_scaled(slopes[point.latent_class()], 1);
  for (std::size_t number = 0; number < classes; ++number)
    log_slopes.add(slopes[number], kernels::scaled(shares + number * size, -1, size, arena));
  return {shares, log_slopes.columns()};
}

Factor reciprocal(const LaneFunction& function, const Lanes& lanes, const Situations& all, const ChainRule& point) {
  kernels::Arena& arena = lanes.arena();
  const auto [values, slopes] = function.at(lanes, all, point, point.latent_class());
  double* inverse = arena.allocate(lanes.size());
  kernels::apply(Operation::divide, {uniform(1, arena), Operand{values}, Operand{values}}, inverse, lanes.size());
  kernels::ColumnSum log_slopes(point.layout().variables, slopes.size(), lanes.size(), arena);
  log_slopes.add(slopes, kernels::scaled(inverse, -1, lanes.size(), arena));
  return {inverse, log_slopes.columns()};
}

}  // namespace logsum
