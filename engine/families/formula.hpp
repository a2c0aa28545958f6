// A family whose loss is an expression of its indices, differentiated like any other.
#pragma once

#include "engine/expression/differentiate.hpp"
#include "engine/families/specification.hpp"

namespace logsum {

class FormulaFamily : public Family {
 public:
  /// Writes the loss in a graph of its own, given a node there for each index.
  using Loss = std::function<NodeId(Graph& graph, std::span<const NodeId> indices)>;

  /// `model` is the graph that the indices' expressions are in.
  FormulaFamily(Traits traits, const Graph& model, std::span<const Specification::Index> indices, const Loss& loss);

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& hessian) const override;

 private:
  Jet jet_;
};

}  // namespace logsum
