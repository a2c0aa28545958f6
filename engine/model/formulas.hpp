// A model's expressions, parsed into one graph.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/expression/graph.hpp"
#include "engine/model/model.hpp"
#include "engine/model/scope.hpp"
#include "kernels/draws.hpp"

namespace logsum {

/// It points into the model, which must outlive it.
struct Formulas {
  struct Alternative {
    NodeId id = Graph::zero;
    NodeId available = Graph::one;
    NodeId utility = Graph::zero;
  };

  struct Member {
    std::size_t index;
    NodeId share = Graph::one;
  };

  struct Nest {
    std::optional<std::size_t> declared;  ///< Its position in the model. The root has none.
    NodeId lambda = Graph::one;
    std::vector<Member> alternatives;
    std::vector<Member> nests;
  };

  Graph graph;
  std::optional<NodeId> keep, choice, weight, frequency;
  std::optional<NodeId> situation, alternative, panel, cluster;  ///< Columns, as labels.
  std::vector<Alternative> alternatives;                         ///< Unlabelled alternatives share one.
  std::vector<Nest> nests;  ///< Empty, or a tree with the root first and each nest before its members.
  std::vector<kernels::Distribution> draws;
  std::vector<NodeId> definitions;
  std::vector<NodeId> derived;
  std::vector<NodeId> extras;
  std::vector<std::string>
      attributes;  ///< The columns that utilities and availabilities read, as the model was written.
  std::map<std::string, Spot> column_spots;  ///< Where each column is first named.

  [[nodiscard]] std::vector<NodeId> utilities() const;
  /// The utilities, and the nests' λ and shares.
  [[nodiscard]] std::vector<NodeId> likelihood_roots() const;
  /// Every expression that reads data.
  [[nodiscard]] std::vector<NodeId> data_roots() const;
  [[nodiscard]] bool is_mixed() const;
};

/// `extras` are further expressions of data, such as a scenario's.
Formulas compile(const Model& model, std::span<const Model::Named> extras = {});

/// The columns that the formulas read.
std::vector<ColumnRequest> columns_used(const Formulas& formulas);

/// Refuses a column that the table lacks, and a name that is both a column and something else.
void check_columns(const Model& model, const Formulas& formulas, const Table& table);

/// The columns below `root` that the table lacks.
std::vector<std::string> absent_columns(const Graph& graph, NodeId root, const Table& table);

}  // namespace logsum
