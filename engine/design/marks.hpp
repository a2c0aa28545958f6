// Reading and checking a rank or a count for each alternative.
#pragma once

#include "engine/design/situations.hpp"

namespace logsum {

/// From `rank` or `count`, or from the picks of a ranking that have been read. Unless `is_observed`, it only adds up
/// the counts.
void read_marks(const Reading& reading, const Formulas::Choice& choice, bool is_observed, Situations& situations);

}  // namespace logsum
