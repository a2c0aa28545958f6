// The labels in the columns that a model compares with its own texts.
#pragma once

#include "engine/design/design.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Those of the rows kept. Columns of ids, of dates or of over 1,000 labels are left out.
std::vector<Results::Labels> labels_seen(const Design& design);

/// A label that the estimation never saw would pass for none of the model's texts, and so for its base level. Refuses
/// one in the data, or in the value of one of a scenario's `settings`. The `model` is that before any scenario.
void require_known_labels(const Model& model, const Design& design, const std::vector<Results::Labels>& seen,
                          std::span<const Model::Named> settings);

}  // namespace logsum
