#include "engine/model/classes.hpp"

namespace logsum {
namespace {

using enum Operation;

constexpr double hopeless_utility = -1e4;

NodeId is_class(Graph& graph, std::size_t number) {
  return graph.apply(equal, graph.leaf(Kind::latent_class, 0), graph.constant(static_cast<double>(number)));
}

}  // namespace

void close_by_class(Graph& graph, std::size_t classes, Formulas::Alternative& alternative) {
  std::map<NodeId, NodeId> classes_by_availability;
  for (std::size_t number = 1; number <= classes; ++number) {
    NodeId& members = classes_by_availability[graph.in_class(alternative.available, number)];
    members = graph.apply(add, members, is_class(graph, number));
  }
  NodeId anywhere = Graph::zero;
  NodeId utility = Graph::zero;
  for (const auto& [available, members] : classes_by_availability) {
    anywhere = anywhere == Graph::zero ? available : graph.apply(either, anywhere, available);
    const NodeId own = graph.apply(select, available, alternative.utility, graph.constant(hopeless_utility));
    utility = graph.apply(add, utility, graph.apply(select, members, own, Graph::zero));
  }
  alternative.available = anywhere;
  alternative.utility = utility;
}

NodeId spell_out_classes(Graph& graph, std::size_t classes, NodeId root) {
  const auto spelt_out = [&](NodeId operand) {
    if ((graph[operand].depends & on_class) == 0) return operand;
    NodeId cases = graph.in_class(operand, classes);
    for (std::size_t number = 1; number < classes; ++number)
      cases = graph.apply(select, is_class(graph, number), graph.in_class(operand, number), cases);
    return cases;
  };
  graph.rewrite(std::array{&root}, [&](NodeId id) -> std::optional<NodeId> {
    const Node node = graph[id];
    if (node.kind != Kind::statistic) return std::nullopt;
    return graph.statistic(static_cast<Statistic>(node.index), spelt_out(node.operands[0]),
                           spelt_out(node.operands[1]));
  });
  return root;
}

}  // namespace logsum
