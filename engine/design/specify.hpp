// From the parts of a model to their families and indices.
#pragma once

#include "engine/design/situations.hpp"
#include "kernels/ranked.hpp"

namespace logsum {

/// A component, before it has terms or blocks.
struct Blueprint {
  const Formulas::Part* part;
  std::shared_ptr<const Situations> situations;
  Specification specification;
  std::vector<Formulas::Nest> nests;
  Levels levels;  ///< Of an outcome that has some.
  /// The picks of a ranking that it covers. If the utilities change from pick to pick, each has a component.
  kernels::Stages stages{1, 1};

  /// Whether it goes on with the ranking, or the goods, of the one before.
  [[nodiscard]] bool is_continuation() const { return stages.first > 1; }

  /// Every expression that may have a parameter.
  [[nodiscard]] std::vector<NodeId*> places();
};

/// A ranking without observations gets only its first stage, unless `wants_all_stages`.
std::vector<Blueprint> specify(const Reading& reading, const Observations& observations, Formulas::Part& part,
                               Graph& graph, bool wants_all_stages);

/// A component for each factor of the likelihood. `forecasts` says whether the first must be able to.
std::vector<Blueprint> specify_goods(const Reading& reading, const Observations& observations, Formulas::Part& part,
                                     Graph& graph, Binding& binding, bool forecasts);

Blueprint specify_membership(const Reading& reading, const Observations& observations, Formulas::Part& part);

/// Moves parameters that start at 0 to where a family wants them.
void choose_starts(const Specification::Starts& starts, Graph& graph, std::span<Model::Parameter> parameters);

}  // namespace logsum
