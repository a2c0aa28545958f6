// Reading what was picked: one alternative, or several in turn.
#pragma once

#include "engine/design/situations.hpp"

namespace logsum {

/// From `choice`, if the model has it. An outside alternative has no entry yet, and is chosen as `none`.
void read_picks(const Reading& reading, const Formulas::Choice& choice, Situations& situations);

/// From `worst`, likewise, into the marks that the other picks have made.
void read_worst(const Reading& reading, const Formulas::Choice& choice, Situations& situations);

}  // namespace logsum
