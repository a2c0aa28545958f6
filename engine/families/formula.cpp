#include "engine/families/formula.hpp"

#include <cstring>

namespace logsum {

FormulaFamily::FormulaFamily(Traits traits, const Graph& model, std::span<const Specification::Index> indices,
                             const Loss& loss)
    : Family(std::move(traits)) {
  // A jet differentiates by parameters and reads draws as they are, so an index without parameters goes as a draw.
  Graph graph;
  std::vector<NodeId> leaves;
  for (const Specification::Index& index : indices) {
    const bool has_slope = (model[index.expression].depends & on_parameters) != 0;
    leaves.push_back(graph.leaf(has_slope ? Kind::parameter : Kind::draw, leaves.size()));
  }
  const NodeId root = loss(graph, leaves);
  jet_ = Jet(graph, {&root, 1});
}

kernels::Losses FormulaFamily::evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                                        kernels::HalfMatrix& /*hessian*/) const {
  const std::size_t rows = request.block.rows;
  const std::size_t slots = request.block.slots;
  // What depends only on an index that is the same in all rows, as a scale often is, is computed once.
  const auto index = [&](const Program::Input& input) {
    const double* values = request.utility + input.node.index * rows;
    return Operand{values, std::memcmp(values, values + 1, (rows - 1) * sizeof(double)) == 0};
  };
  const Operand* output = jet_.program(request.order).run(rows, arena, index).data();
  const auto next = [&] { return expand(*output++, rows, arena); };

  kernels::Losses losses{.loss = next()};
  if (request.order == kernels::Order::value) return losses;
  double* residual = arena.filled(slots * rows, 0.0);
  for (const Jet::Slope& slope : jet_.slopes()) std::copy_n(next(), rows, residual + slope.parameter * rows);
  losses.residual = residual;
  if (request.order == kernels::Order::gradient) return losses;
  auto** curvature = arena.filled<const double*>(kernels::pair_of(slots, 0), nullptr);
  for (const Jet::Curvature& pair : jet_.curvatures()) curvature[kernels::pair_of(pair.first, pair.second)] = next();
  losses.curvature = curvature;
  return losses;
}

}  // namespace logsum
