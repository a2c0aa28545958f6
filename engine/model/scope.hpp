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

/// The indices below `root` that are not constant, in the order written. A derived value is a family over them.
std::vector<NodeId> free_indices(const Graph& graph, NodeId root);

/// Parses a model's expressions into a graph. A name that is not declared or built in is a column.
class Scope {
 public:
  /// Parses the definitions.
  Scope(const Model& model, Graph& graph, std::map<std::string, Spot>& column_spots);

  /// Refuses a formula that depends on anything outside `allowed`, a mask of `Dependence`.
  NodeId parse(const Formula& formula, int allowed, bool may_be_text = false);

  /// Lets later expressions use the name.
  void define(const std::string& name, std::size_t line, NodeId node);
  /// Records that a parameter is used with this many indices, which must be the same everywhere.
  void use(std::size_t parameter, std::size_t indices, Spot spot);

  [[nodiscard]] NodeId meaning(const std::string& name) const { return names_.at(name).node; }
  /// Whether the name is a parameter, a draw or a definition.
  [[nodiscard]] bool is_declared(const std::string& name) const { return names_.contains(name); }
  /// By parameter: 0 unless it is a family.
  [[nodiscard]] std::vector<std::size_t> index_counts() const;

 private:
  struct Meaning {
    std::size_t line;
    NodeId node = 0;
    bool is_parameter = false;
  };

  void parse_definitions();
  NodeId resolve(const std::string& name, Spot spot);
  NodeId subscript(const std::string& name, Spot spot, std::span<const NodeId> indices);
  void check_dependence(const std::string& name, Spot spot, NodeId node, int allowed) const;

  const Model& model_;
  Graph& graph_;
  std::map<std::string, Spot>& column_spots_;
  std::unordered_map<std::string, Meaning> names_;
  std::vector<std::optional<std::size_t>> index_counts_;
  bool has_stages_;
};

}  // namespace logsum
