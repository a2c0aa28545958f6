// What an estimation has to tell its user, in the user's own names.
#pragma once

#include "engine/inference/diagnosis.hpp"
#include "engine/optimize/minimize.hpp"
#include "engine/optimize/ridge.hpp"
#include "engine/results.hpp"

namespace logsum {

/// As the results name it.
std::string nest_name(const Component& component, const Formulas::Nest& nest);

/// How a run ended.
struct Ending {
  const optimize::Outcome& outcome;
  bool is_no_maximum;     ///< The optimiser took it for one, but the diagnosis does not.
  optimize::Slide slide;  ///< If it is on a ridge.
};

void describe_stop(const Design& design, const Ending& ending, Results& results);
void describe_faults(const Design& design, const Diagnosis& diagnosis, Results& results);
/// Things worth knowing about estimates that can still be used.
/// Fails a run that has chosen its own nodes, and could not make them accurate.
void require_accuracy(Results& results);

void add_notes(const Design& design, Results& results);

}  // namespace logsum
