#include "engine/mixing/kinks.hpp"

#include <set>

namespace logsum {

using optimize::Index;

optimize::Indices kinked_parameters(const Design& design, const Coordinates& layout) {
  using enum Operation;
  const Graph& graph = design.formulas().graph;
  std::vector<NodeId> kinks;
  for (const NodeId id : graph.reachable(design.likelihood_roots())) {
    const Node& node = graph[id];
    const bool is_kink = node.is(min) || node.is(max) || node.is(abs) || node.is(less) || node.is(less_equal);
    if (is_kink && (node.depends & on_draws) != 0) kinks.push_back(id);
  }
  std::set<Index> found;
  for (const NodeId id : graph.reachable(kinks)) {
    const std::size_t k = graph[id].index;
    if (graph[id].kind == Kind::parameter && !design.parameters()[k].fixed && layout.moves_with_any(k))
      found.insert(static_cast<Index>(k));
  }
  return {found.begin(), found.end()};
}

void difference_hessian(const optimize::Batch& batch, const Coordinates& layout, const optimize::Indices& kinked,
                        const Vector& x, Matrix& hessian) {
  Matrix columns = hessian(Eigen::indexing::all, kinked);
  for (Index position = 0; position < columns.cols(); ++position) {
    const Index k = kinked[position];
    const double step = 0.5 / std::sqrt(std::abs(hessian(k, k)));
    Vector up = x;
    Vector down = x;
    up[k] = std::min(x[k] + step, layout.upper[k]);
    down[k] = std::max(x[k] - step, layout.lower[k]);
    const optimize::Evaluation above = batch.evaluate(up, Order::gradient);
    const optimize::Evaluation below = batch.evaluate(down, Order::gradient);
    if (above.has(Order::gradient) && below.has(Order::gradient))
      columns.col(position) = (above.gradient - below.gradient) / (up[k] - down[k]);
  }
  const Matrix among = columns(kinked, Eigen::indexing::all);
  hessian(Eigen::indexing::all, kinked) = columns;
  hessian(kinked, Eigen::indexing::all) = columns.transpose();
  hessian(kinked, kinked) = (among + among.transpose()) / 2;
}

}  // namespace logsum
