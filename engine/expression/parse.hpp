// The expression language.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/expression/graph.hpp"

namespace logsum {

inline constexpr std::size_t max_expression_depth = 200;

/// A fault at an offset in an expression's text. Whoever knows where the text came from turns it into a message.
struct SyntaxError {
  std::size_t offset;
  std::string problem;
};

/// Gives the node for a name at an offset.
using Resolver = std::function<NodeId(std::string_view name, std::size_t offset)>;

/// Gives the node for a name that indices follow. It parses them by calling `indices`.
using Subscriber = std::function<NodeId(std::string_view name, std::size_t offset,
                                        const std::function<std::vector<NodeId>()>& indices)>;

/// Adds the expression to the graph. With `may_be_text` false, its value must be a number.
NodeId parse_expression(std::string_view text, Graph& graph, const Resolver& resolve, bool may_be_text = false,
                        const Subscriber& subscribe = {});

/// The names that an expression refers to, without those of functions.
std::vector<std::string_view> names_in(std::string_view text);

/// Whether an expression can refer to the name without backquotes.
bool is_plain_name(std::string_view name);

}  // namespace logsum
