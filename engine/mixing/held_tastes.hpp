// Holding a person's nodes still in the tastes, such as mean + sd * z, while the parameters move.
//
// The likelihood at each node then stays as it is, and only the tastes' normal density changes. Its derivatives are
// smooth and cheap, whatever kinks, cliffs or thin ridges the likelihood has. It needs parameters that do nothing but
// shape such tastes, and data that tells enough about each person's.
#pragma once

#include "engine/mixing/population.hpp"

namespace logsum {

/// Tastes t = m + L z, with as many normal variables z as tastes.
struct HeldTastes {
  /// A term of m or an entry of L.
  struct Entry {
    std::size_t coordinate;
    optimize::Index taste;
    std::optional<optimize::Index> variable;              ///< That it multiplies, if it is in L.
    std::shared_ptr<const kernels::Buffer<double>> data;  ///< What else it multiplies, by person. Null for 1.
  };

  Coordinates layout;
  Vector anchor;                       ///< The parameters at which the nodes were placed.
  std::vector<std::size_t> variables;  ///< Positions in `Variables::between`.
  std::vector<Entry> entries;
  std::vector<std::vector<double>> anchored;  ///< By class, the coordinates there.
  bool holds_all = false;                     ///< Whether the likelihood at a node depends on no free parameter.
};

/// The tastes of a model that can be held.
class LinearTastes {
 public:
  /// Tastes that share variables or parameters, and so are held together or not at all.
  struct Group {
    std::vector<NodeId> tastes;
    std::vector<std::size_t> variables;  ///< Positions in `Variables::between`.
    std::vector<std::size_t> parameters;
  };

  LinearTastes(const Design& design, const Population& population);

  /// Those of the groups that `is_wanted` accepts, anchored at `x`. Null if there is none.
  [[nodiscard]] std::shared_ptr<const HeldTastes> hold(const Vector& x,
                                                       const std::function<bool(const Group&)>& is_wanted);

 private:
  void add_entries(NodeId taste, optimize::Index number, HeldTastes& held, Graph& graph);
  void anchor(const Vector& x, HeldTastes& held, Graph& graph) const;
  /// Null unless it has one value in all rows of each person.
  [[nodiscard]] std::shared_ptr<const kernels::Buffer<double>> by_person(NodeId data, const Graph& graph) const;

  const Design& design_;
  const Population& population_;
  std::vector<Group> groups_;
};

}  // namespace logsum
