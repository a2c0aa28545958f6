// The functions of the expression language.
#pragma once

#include <span>

#include "engine/expression/graph.hpp"
#include "engine/expression/tokens.hpp"

namespace logsum {

/// A node, and where its text starts.
struct Argument {
  NodeId node;
  std::size_t offset;
};

/// These throw `SyntaxError`.
NodeId require_number(const Graph& graph, Argument argument);
NodeId call_function(Graph& graph, const Token& name, std::span<const Argument> arguments);

}  // namespace logsum
