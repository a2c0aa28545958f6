// The parts of an estimation's report that are about draws and classes.
#pragma once

#include "engine/report/document.hpp"
#include "engine/results.hpp"

namespace logsum::report {

/// The classes, the tastes and the accuracy of the simulation, as far as the model has them.
void add_mixture(const Results& results, Document& document);

}  // namespace logsum::report
