// Whether a model uses its parameters as it declares them.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// By parameter: whether the likelihood has it or, if it is fixed, a derived value does.
std::vector<bool> parameters_used(const Model& model, const Formulas& formulas);

/// Refuses a parameter that is not used, that has no slope, or that has a family's keys but no index.
void check_uses(const Model& model, const Formulas& formulas);

}  // namespace logsum
