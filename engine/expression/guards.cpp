#include "engine/expression/guards.hpp"

namespace logsum {
namespace {

using enum Operation;

/// The guard that a node hands down to one of its operands.
NodeId narrowed(Graph& graph, NodeId guard, Node node, std::size_t position) {
  const NodeId test = node.operands[0];
  if (position == 0 || !node.is(select) || (graph[test].depends & ~(on_data | on_class)) != 0) return guard;
  return graph.apply(both, guard, graph.apply(position == 1 ? not_equal : equal, test, Graph::zero));
}

NodeId joined(Graph& graph, NodeId a, NodeId b) {
  if (a == b) return a;
  return a == Graph::one || b == Graph::one ? Graph::one : graph.apply(either, a, b);
}

}  // namespace

std::map<NodeId, NodeId> find_guards(Graph& graph, NodeId root, const std::function<bool(NodeId)>& is_leaf) {
  std::map<NodeId, NodeId> guards{{root, Graph::one}};
  const std::vector<NodeId> ids = graph.reachable({&root, 1}, is_leaf);
  for (std::size_t at = ids.size(); at-- > 0;) {
    if (is_leaf && is_leaf(ids[at])) continue;
    const Node node = graph[ids[at]];
    for (std::size_t position = 0; position < node.arity; ++position) {
      const NodeId guard = narrowed(graph, guards.at(ids[at]), node, position);
      NodeId& known = guards.try_emplace(node.operands[position], guard).first->second;
      known = joined(graph, known, guard);
    }
  }
  return guards;
}

}  // namespace logsum
