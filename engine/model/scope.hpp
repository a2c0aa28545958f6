// What the names in a model's expressions mean.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "engine/expression/graph.hpp"
#include "engine/model/model.hpp"

namespace logsum {

/// A place in an expression.
struct Spot {
  const Formula* formula = nullptr;
  std::size_t offset = 0;
};

/// Throws an `InputError` that shows the expression with a mark under the spot.
[[noreturn]] void refuse_at(const Model& model, Spot spot, std::string_view problem);

/// Parses a model's expressions into a graph. A name that is no parameter, draw or definition is a column.
class Scope {
 public:
  /// Parses the definitions.
  Scope(const Model& model, Graph& graph, std::map<std::string, Spot>& column_spots);

  /// Refuses a formula that depends on anything outside `allowed`, a mask of `Dependence`.
  NodeId parse(const Formula& formula, int allowed, bool may_be_text = false);

  /// Lets later expressions use the name.
  void define(const std::string& name, std::size_t line, NodeId node);

  [[nodiscard]] NodeId meaning(const std::string& name) const { return names_.at(name).node; }
  /// Whether the name is a parameter, a draw or a definition.
  [[nodiscard]] bool is_declared(const std::string& name) const { return names_.contains(name); }

 private:
  struct Meaning {
    std::size_t line;
    NodeId node = 0;
  };

  void parse_definitions();

  const Model& model_;
  Graph& graph_;
  std::map<std::string, Spot>& column_spots_;
  std::unordered_map<std::string, Meaning> names_;
};

}  // namespace logsum
