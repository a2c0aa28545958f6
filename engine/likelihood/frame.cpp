#include "engine/likelihood/frame.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/packing.hpp"
#include "kernels/products.hpp"
#include "kernels/ragged.hpp"

namespace logsum {

void Frame::start(const Component& component, std::size_t rows, std::size_t slots, std::size_t group_count) {
  component_ = &component;
  arena.clear();
  second_derivatives.clear();
  groups = {arena.allocate<kernels::Group>(group_count), group_count};
  utility = arena.allocate(slots * rows);
  block = {rows, slots, groups};
}

void Frame::load_terms(const Component& component, const PackedBlock& packed, const ChainRule& point) {
  packed_ = &packed;
  start(component, packed.rows, packed.slots, packed.groups.size());
  block.chosen = packed.chosen;
  block.weight = packed.weight;
  block.marks = packed.marks;
  block.starts = packed.starts;
  block.shared_sets = packed.shared_sets;
  block.in_pairs = packed.in_pairs;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const kernels::Group& group = groups[index] = packed.groups[index];
    kernels::combine(group.columns, point.coordinates().data(), offset_of(packed, index),
                     utility + group.first_slot * block.rows, group.slots * block.rows);
    if (!group.indexed.empty())
      kernels::add_indexed(group.indexed, point.coordinates().data(), utility, group.slots * block.rows);
  }
}

bool Frame::load(const Component& component, const PackedBlock& stored, const ChainRule& point) {
  if (stored.is_stub()) filling_.clear();
  const PackedBlock& packed = stored.is_stub() ? filled_ = component.packer().fill(stored, filling_) : stored;
  load_terms(component, packed, point);
  for (std::size_t index = 0; index < groups.size(); ++index) {
    if (!add_packed_remainder(index, packed, point, [](std::size_t /*draw*/) { return Operand{}; })) return false;
  }
  return true;
}

bool Frame::absorb(std::size_t index, const double* offset, const Jet& remainder, std::span<const Operand> outputs) {
  kernels::Group& group = groups[index];
  const std::size_t cells = group.slots * block.rows;
  auto* columns = arena.allocate<kernels::Column>(group.columns.size() + remainder.slopes().size());
  kernels::Column* end = std::ranges::copy(group.columns, columns).out;
  for (std::size_t output = 0; output < outputs.size(); ++output) {
    const double* raw = expand(outputs[output], cells, arena);
    double* values = arena.allocate(cells);
    const kernels::Content content = kernels::masked_product({&raw, 1}, offset, values, cells);
    if (content == kernels::Content::not_finite) return false;
    if (content == kernels::Content::zeros) continue;
    if (output == 0) {
      kernels::add_to(utility + group.first_slot * block.rows, values, 1, cells);
    } else if (output <= remainder.slopes().size()) {
      *end++ = {values, remainder.slopes()[output - 1].parameter};
    } else {
      const Jet::Curvature& curvature = remainder.curvatures()[output - 1 - remainder.slopes().size()];
      second_derivatives.push_back({values, 1, index, curvature.first, curvature.second});
    }
  }
  group.columns = {columns, end};
  return true;
}

kernels::LossRequest Frame::request(const ChainRule& point, Order order, bool wants_loss) const {
  return {block, utility, point.coordinates(), order, wants_loss, &component_->terms().nesting};
}

kernels::Losses Frame::evaluate(const ChainRule& point, Order order, kernels::HalfMatrix& hessian, bool wants_loss) {
  const kernels::Losses losses = component_->family().evaluate(request(point, order, wants_loss), arena, hessian);
  if (order != Order::hessian) return losses;
  if (losses.curvature != nullptr) kernels::add_index_products(block, losses.curvature, arena, hessian);
  if (!second_derivatives.empty()) add_second_derivatives(losses, hessian);
  return losses;
}

kernels::Losses Frame::suppose(double observed, const ChainRule& point) {
  block.chosen = arena.filled(block.rows, observed);
  kernels::HalfMatrix unused;
  return component_->family().evaluate(request(point, point.order(), true), arena, unused);
}

void Frame::add_second_derivatives(const kernels::Losses& losses, kernels::HalfMatrix& hessian) {
  const double* pull = block.is_ragged() ? losses.residual : kernels::weighted(block, losses.residual, arena);
  for (const SecondDerivative& own : second_derivatives) {
    const kernels::Group& group = groups[own.group];
    const double sum =
        own.factor * kernels::dot(own.values, pull + group.first_slot * block.rows, group.slots * block.rows);
    hessian.row(own.first)[own.second] += own.first == own.second ? sum / 2 : sum;
  }
}

void Frame::add_gradient(const kernels::Losses& losses, double* gradient) {
  kernels::add_dot_products(losses.slopes, block.weight, block.rows, gradient);
  if (block.is_ragged()) return;
  const double* pull = kernels::weighted(block, losses.residual, arena);
  for (const kernels::Group& group : groups)
    kernels::add_dot_products(group.columns, pull + group.first_slot * block.rows, group.slots * block.rows, gradient);
}

void Frame::add_scores(const kernels::Losses& losses, kernels::ColumnSum& scores, const double* factors) {
  if (!block.is_ragged()) {
    const kernels::Block rows{.rows = block.rows, .slots = block.slots, .weight = factors};
    scores.add(block, factors != nullptr ? kernels::weighted(rows, losses.residual, arena) : losses.residual);
  }
  if (losses.slopes.empty()) return;
  factors != nullptr ? scores.add(losses.slopes, factors) : scores.add_scaled(losses.slopes, 1);
}

kernels::Columns Frame::scores(const kernels::Losses& losses, const double* factors) {
  kernels::ColumnSum sum(component_->terms().coordinates, kernels::column_count(block) + losses.slopes.size(),
                         block.rows, arena);
  add_scores(losses, sum, factors);
  return sum.columns();
}

void Frame::add_squares(const ChainRule& point, double* squares) {
  if (component_->family().traits().has_natural_units) return kernels::add_squares(block, squares);
  kernels::HalfMatrix unused;
  const kernels::Losses losses = component_->family().evaluate(request(point, Order::hessian, false), arena, unused);
  for (std::size_t slot = 0; slot < block.slots; ++slot) {
    const double* curvature = losses.curvature[kernels::pair_of(slot, slot)];
    if (curvature == nullptr) continue;
    double* weight = kernels::multiply(curvature, block.weight, block.rows, arena);
    std::transform(weight, weight + block.rows, weight, [](double value) { return std::abs(value); });
    kernels::add_squares({block.rows, 1, groups.subspan(slot, 1), nullptr, weight}, squares);
  }
}

}  // namespace logsum
