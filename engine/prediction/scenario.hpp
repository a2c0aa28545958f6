// Rewriting a model's formulas for a scenario or an elasticity.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// Parses "COLUMN = EXPRESSION" into the column's name and the formula.
std::vector<Model::Named> parse_settings(const std::vector<std::string>& settings);

/// Adds a parameter t at 0 for each elasticity, and t x ∂V/∂x to each index V: the slope in t is then the effect of
/// scaling x. Then puts the settings in place of their columns in the indices and availabilities.
/// The formulas point into `settings`. Their extras are the settings' values, and then the model's `keep` under them.
Formulas compile_scenario(Model& model, const Table* table, const std::vector<Model::Named>& settings,
                          const std::vector<std::string>& elasticities);

/// A note if `keep` has dropped rows that it would keep in the scenario.
std::optional<std::string> note_dropped_rows(const Design& design, std::size_t settings);

}  // namespace logsum
