#include "engine/likelihood/frame.hpp"

#include "kernels/packing.hpp"
#include "kernels/products.hpp"
#include "kernels/ragged.hpp"

namespace logsum {

void Frame::start(std::size_t rows, std::size_t slots, std::size_t group_count) {
  arena.clear();
  bends.clear();
  groups = {arena.allocate<kernels::Group>(group_count), group_count};
  utility = arena.allocate(slots * rows);
  block = {rows, slots, groups};
}

bool Frame::load(const PackedBlock& packed, const ChainRule& point) {
  start(packed.rows, packed.slots, packed.groups.size());
  block.chosen = packed.chosen;
  block.weight = packed.weight;
  block.starts = packed.starts;
  block.in_pairs = packed.in_pairs;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const kernels::Group& group = groups[index] = packed.groups[index];
    const std::size_t first = group.first_slot * block.rows;
    const double* offset = packed.offset != nullptr ? packed.offset + first : nullptr;
    kernels::combine(group.columns, point.coordinates().data(), offset, utility + first, group.slots * block.rows);
    const auto input = [&](std::size_t position) { return Operand{packed.inputs[index][position], false}; };
    if (!add_remainder(index, offset, point, input, [](std::size_t /*draw*/) { return Operand{}; })) return false;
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
      bends.push_back({values, 1, index, curvature.first, curvature.second});
    }
  }
  group.columns = {columns, end};
  return true;
}

kernels::Choices Frame::choose(const ChainRule& point, Order order, kernels::HalfMatrix& hessian, bool wants_loss) {
  const kernels::ChoiceProblem problem{block, utility, point.coordinates(), order, wants_loss};
  const kernels::Nesting& nesting = terms_->nesting;
  const kernels::Choices choices = block.is_ragged()       ? kernels::ragged_logit(problem, arena, hessian)
                                   : nesting.nests.empty() ? kernels::logit(problem, arena, hessian)
                                                           : kernels::nested_logit(problem, nesting, arena, hessian);
  if (order != Order::hessian || bends.empty()) return choices;
  const double* pull = block.is_ragged() ? kernels::weighted_ragged_residuals(block, choices, arena)
                                         : kernels::weighted(block, choices.residual, arena);
  for (const Bend& bend : bends) {
    const kernels::Group& group = groups[bend.group];
    const double sum =
        bend.factor * kernels::dot(bend.values, pull + group.first_slot * block.rows, group.slots * block.rows);
    hessian.row(bend.first)[bend.second] += bend.first == bend.second ? sum / 2 : sum;
  }
  return choices;
}

void Frame::add_gradient(const kernels::Choices& choices, double* gradient) {
  kernels::add_dot_products(choices.slopes, block.weight, block.rows, gradient);
  if (block.is_ragged()) return;
  const double* pull = kernels::weighted(block, choices.residual, arena);
  for (const kernels::Group& group : groups) {
    kernels::add_dot_products(group.columns, pull + group.first_slot * block.rows, group.slots * block.rows, gradient);
  }
}

void Frame::add_scores(const kernels::Choices& choices, kernels::ColumnSum& scores) {
  if (!block.is_ragged()) scores.add(block, choices.residual);
  scores.add_scaled(choices.slopes, 1);
}

kernels::Columns Frame::scores(const kernels::Choices& choices) {
  kernels::ColumnSum sum(terms_->coordinates, kernels::column_count(block) + choices.slopes.size(), block.rows, arena);
  add_scores(choices, sum);
  return sum.columns();
}

void Frame::add_squares(double* squares) const { kernels::add_squares(block, squares); }

}  // namespace logsum
