// The trips from each origin to each alternative.
#pragma once

#include "engine/predict.hpp"
#include "engine/prediction/applied.hpp"

namespace logsum {

/// The key of the trips in the first table that goes by both trip and zone. Refuses a model without one.
Formula default_origin(const Model& model, const Formulas& formulas);

/// Adds a column to the prediction's `trips` and two to its `origins`, with `prefix` before their names. The forecast's
/// segments are the origins.
void tabulate_trips(const Applied& applied, const Forecast& forecast, const std::string& prefix,
                    Prediction& prediction);

}  // namespace logsum
