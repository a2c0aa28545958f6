// Expressions that depend on the latent class, put into forms that the rest of the engine can take.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// All classes share their blocks. So an alternative is available where it is in any class, and has a hopeless utility
/// in the others.
void close_by_class(Graph& graph, std::size_t classes, Formulas::Alternative& alternative);

/// Inside each statistic, names every class's own members, so that `class` there is no free index.
NodeId spell_out_classes(Graph& graph, std::size_t classes, NodeId root);

}  // namespace logsum
