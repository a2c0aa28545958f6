// Between a model and its results.
#pragma once

#include "engine/model/model.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Enough to rebuild the model.
Results::Source source_of(const Model& model);

/// The model with its starts at the values that `results` has for them. Fixed parameters stay as they are.
Model started_from(Model model, const Results& results);

/// What is wrong with results that have been edited or corrupted, or nothing.
std::string find_damage(const Results& results);

}  // namespace logsum
