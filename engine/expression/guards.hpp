// The rows in which each part of an expression matters. A branch of `if` does not where the other is taken.
#pragma once

#include <map>

#include "engine/expression/graph.hpp"

namespace logsum {

/// For each node that `root` needs, the condition on the data and the class under which it does. It does not look below
/// a node that `is_leaf` accepts.
std::map<NodeId, NodeId> find_guards(Graph& graph, NodeId root, const std::function<bool(NodeId)>& is_leaf = {});

}  // namespace logsum
