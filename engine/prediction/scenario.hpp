// Rewriting a model's formulas for prediction.
#pragma once

#include "engine/model/formulas.hpp"
#include "engine/predict.hpp"

namespace logsum {

/// Parses "COLUMN = EXPRESSION" into the column's name and the formula.
std::vector<Model::Named> parse_settings(const std::vector<std::string>& settings);

/// The model without what prediction cannot or need not have: clusters, a panel that changes nothing, and choices
/// that the table lacks or that `ignores_choices`. Refuses a filter that needs an absent column.
Model fit_to(Model model, const Table& table, bool ignores_choices);

/// Unlabelled alternatives named by the ids in the table, so that they have shares, unless there are over 1,000.
Model with_named_alternatives(Model model, const Table& table);

/// Adds a parameter t at 0 for each elasticity, and t x ∂V/∂x to the utilities: the slope in t is then the effect of
/// scaling x. Then puts the settings in place of their columns in the utilities and availabilities.
/// The formulas point into `settings`.
Formulas compile_scenario(Model& model, const std::vector<Model::Named>& settings,
                          const std::vector<std::string>& elasticities);

}  // namespace logsum
