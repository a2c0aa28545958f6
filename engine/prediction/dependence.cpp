#include "engine/prediction/dependence.hpp"

#include <algorithm>

#include "engine/model/columns.hpp"
#include "engine/support/text.hpp"

namespace logsum {

std::vector<Reliance> find_reliances(Formulas& formulas) {
  std::vector<Reliance> found;
  const Graph& graph = formulas.graph;
  for (std::size_t reader = 0; reader < formulas.parts.size(); ++reader) {
    std::vector<NodeId> roots = values_of(formulas.parts[reader].indices());
    std::ranges::copy(values_of(formulas.parts[reader].conditions()), std::back_inserter(roots));
    const std::vector<std::string> read = columns_below(graph, roots);
    for (std::size_t writer = 0; writer < formulas.parts.size(); ++writer) {
      for (const NodeId observed : values_of(formulas.parts[writer].observations())) {
        if (writer == reader || !graph[observed].reads_cell()) continue;
        const std::string& column = graph.columns()[graph[observed].index];
        if (std::ranges::count(read, column) > 0) found.push_back({reader, writer, column});
      }
    }
  }
  return found;
}

std::string title_of(const Formulas::Part& part) {
  return part.outcome != nullptr ? "the outcome " + quote(part.name()) : "the choice";
}

}  // namespace logsum
