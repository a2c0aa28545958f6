// The graph holds each expression once, however large it grows, and up to its limit.
#include "engine/expression/graph.hpp"

#include "engine/expression/differentiate.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

TEST_CASE("equal expressions are one node, and different ones are not") {
  constexpr std::size_t count = 200;
  Graph graph;
  const auto products = [&] {
    std::vector<NodeId> ids;
    for (std::size_t pair = 0; pair < count * count; ++pair) {
      const NodeId parameter = graph.leaf(Kind::parameter, pair / count);
      ids.push_back(graph.apply(Operation::multiply, parameter, graph.leaf(Kind::draw, pair % count)));
    }
    return ids;
  };
  const std::vector<NodeId> first = products();
  CHECK(products() == first);
  CHECK(graph.size() == 2 + 2 * count + count * count);
}

TEST_CASE("derivatives past the limit on operations are refused") {
  Graph graph;
  NodeId product = Graph::one;
  for (std::size_t index = 0; index < 400; ++index)
    product = graph.apply(Operation::multiply, product, graph.leaf(Kind::parameter, index));
  check_says(refusal([&] { const Jet jet(graph, {&product, 1}); }), {"limit of 5,000,000 operations"});
}

}  // namespace
}  // namespace logsum::testing
