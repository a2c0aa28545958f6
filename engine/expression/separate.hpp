// Multiplying an expression out into coefficients times columns.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "engine/expression/graph.hpp"

namespace logsum {

/// Σ coefficient × column + remainder. A coefficient depends on no data, and a column on data alone.
struct Separated {
  std::map<NodeId, NodeId> columns;  ///< By coefficient. That of `Graph::one` is a plain offset.
  NodeId remainder = Graph::zero;    ///< What does not separate, such as a Box-Cox term.
};

/// However an expression that is linear in the parameters is written, its coefficients are the parameters themselves.
std::vector<Separated> separate(Graph& graph, std::span<const NodeId> roots);

}  // namespace logsum
