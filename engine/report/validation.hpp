// What the report of an estimation says of its bootstrap.
#pragma once

#include "engine/report/document.hpp"
#include "engine/results.hpp"

namespace logsum::report {

/// Nothing, if there was none.
void add_bootstrap(const Results& results, Document& document);

}  // namespace logsum::report
