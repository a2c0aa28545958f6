// Evaluating expressions a block of rows at a time.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/expression/graph.hpp"
#include "kernels/memory.hpp"

namespace logsum {

using kernels::Operand;

/// One value as an operand for any number of rows.
inline Operand uniform(double value, kernels::Arena& arena) { return {arena.filled(kernels::line_lanes, value), true}; }

/// The operand as a column.
inline const double* expand(Operand operand, std::size_t rows, kernels::Arena& arena) {
  return operand.uniform ? arena.filled(rows, operand.values[0]) : operand.values;
}

/// The steps that compute some nodes of a graph, each shared subexpression once.
class Program {
 public:
  struct Input {
    NodeId id;
    Node node;
  };

  Program() = default;
  /// Its inputs are the leaves other than constants, and any nodes that `is_input` accepts.
  Program(const Graph& graph, std::span<const NodeId> outputs, const std::function<bool(NodeId)>& is_input = {});

  [[nodiscard]] const std::vector<Input>& inputs() const { return inputs_; }

  /// The outputs, given `load(input)` for each of `inputs()`. What depends only on uniform inputs is computed once.
  template <class Load>
  std::span<const Operand> run(std::size_t rows, kernels::Arena& arena, const Load& load) const {
    auto* values = arena.allocate<Operand>(inputs_.size() + constants_.size() + steps_.size());
    for (std::size_t index = 0; index < inputs_.size(); ++index) values[index] = load(inputs_[index]);
    return execute(values, rows, arena);
  }

 private:
  struct Step {
    Operation operation;
    std::array<std::uint32_t, 3> operands;  ///< Positions among the inputs, the constants and the steps.
    std::uint32_t buffer;
  };

  std::span<const Operand> execute(Operand* values, std::size_t rows, kernels::Arena& arena) const;

  std::vector<Input> inputs_;
  std::vector<double> constants_;
  std::vector<Step> steps_;
  std::vector<std::uint32_t> outputs_;
  std::uint32_t buffers_ = 0;
};

}  // namespace logsum
