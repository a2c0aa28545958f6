#pragma once

#include "engine/model/model.hpp"
#include "engine/options.hpp"

namespace logsum {

/// Reads columns from the model's data file, on the options' threads.
Table read_columns(const Model& model, const std::vector<ColumnRequest>& columns, const Options& options);

}  // namespace logsum
