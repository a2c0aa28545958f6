// Where results come from.
#pragma once

#include "engine/report/document.hpp"
#include "engine/results.hpp"

namespace logsum::report {

/// The files, the filter and the whole model, so that a page stands as the record of its run.
void add_record(const Results& results, Document& document);

Document describe_calibration(const Results& results);

}  // namespace logsum::report
