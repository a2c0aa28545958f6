// Finding better places for the thresholds that a model has.
#pragma once

#include "engine/search/scores.hpp"

namespace logsum::searching {

/// For each threshold in the selection, its term with the threshold where that promises to fit best, if that is
/// elsewhere.
std::vector<Term> with_moved_thresholds(const Candidates& candidates, const Scores& scores, const Selection& selection);

}  // namespace logsum::searching
