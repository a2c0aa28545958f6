// What an estimation has to tell its user, in the user's own names.
#pragma once

#include "engine/inference/diagnosis.hpp"
#include "engine/optimize/minimize.hpp"
#include "engine/results.hpp"

namespace logsum {

void describe_stop(const optimize::Outcome& outcome, bool is_saddle, Results& results);
void describe_faults(const Design& design, const Diagnosis& diagnosis, Results& results);
/// Things worth knowing about estimates that can still be used.
void add_notes(const Design& design, Results& results);

}  // namespace logsum
