#include "engine/expression/program.hpp"

#include <algorithm>

namespace logsum {

Program::Program(const Graph& graph, std::span<const NodeId> outputs, const std::function<bool(NodeId)>& is_input) {
  const std::vector<NodeId> ids = graph.reachable(outputs, is_input);
  const auto rank = [&](NodeId id) {
    return static_cast<std::size_t>(std::ranges::lower_bound(ids, id) - ids.begin());
  };

  std::vector<NodeId> constants;
  std::vector<NodeId> steps;
  for (const NodeId id : ids) {
    if (graph[id].kind == Kind::constant) {
      constants.push_back(id);
      constants_.push_back(graph[id].value);
    } else if (graph[id].kind != Kind::operation || (is_input && is_input(id))) {
      inputs_.push_back({id, graph[id]});
    } else {
      steps.push_back(id);
    }
  }
  std::vector<std::uint32_t> position(ids.size());
  std::uint32_t count = 0;
  for (const Input& input : inputs_) position[rank(input.id)] = count++;
  for (const NodeId id : constants) position[rank(id)] = count++;
  const std::uint32_t first_step = count;
  for (const NodeId id : steps) position[rank(id)] = count++;

  std::vector<std::uint32_t> readers(count);
  for (const NodeId id : outputs) ++readers[outputs_.emplace_back(position[rank(id)])];
  for (const NodeId id : steps) {
    const Node& node = graph[id];
    Step& step = steps_.emplace_back(Step{node.operation, {}, 0});
    for (std::size_t index = 0; index < step.operands.size(); ++index) {
      ++readers[step.operands[index] = position[rank(node.operands[index < node.arity ? index : 0])]];
    }
  }

  // A step's buffer is free again after its last reader, which keeps a long expression in cache.
  std::vector<std::uint32_t> free;
  for (Step& step : steps_) {
    if (free.empty()) free.push_back(buffers_++);
    step.buffer = free.back();
    free.pop_back();
    for (const std::uint32_t operand : step.operands) {
      if (--readers[operand] == 0 && operand >= first_step) free.push_back(steps_[operand - first_step].buffer);
    }
  }
}

std::span<const Operand> Program::execute(Operand* values, std::size_t rows, kernels::Arena& arena) const {
  Operand* next = values + inputs_.size();
  for (const double constant : constants_) *next++ = uniform(constant, arena);
  double* buffers = arena.allocate(buffers_ * rows);
  for (const Step& step : steps_) {
    const std::array operands{values[step.operands[0]], values[step.operands[1]], values[step.operands[2]]};
    const bool is_uniform = std::ranges::all_of(operands, &Operand::uniform);
    double* result = buffers + step.buffer * rows;
    kernels::apply(step.operation, operands, result, is_uniform ? kernels::line_lanes : rows);
    *next++ = {result, is_uniform};
  }
  auto* results = arena.allocate<Operand>(outputs_.size());
  std::ranges::transform(outputs_, results, [&](std::uint32_t position) { return values[position]; });
  return {results, outputs_.size()};
}

}  // namespace logsum
