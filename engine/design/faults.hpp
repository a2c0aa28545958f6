// Going over the data again, slowly, to name the first row at fault and count the others.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// Finds the words for an `Unpackable`.
[[noreturn]] void refuse_unpackable(const Binding& binding, const Blueprint& blueprint, const Terms& terms);

/// Why the likelihood, or its slope, has no value at these parameters, if a row is to blame.
std::optional<std::string> explain_undefined(const Design& design, std::span<const double> parameters);

}  // namespace logsum
