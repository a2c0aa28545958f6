// Rewriting a model's formulas for a scenario, and for what is measured in it.
#pragma once

#include "engine/design/design.hpp"

namespace logsum {

/// A column, or its cells in one alternative, to change a little.
struct Change {
  std::string request;  ///< "COLUMN" or "COLUMN@ALTERNATIVE".
  bool is_relative;     ///< As in an elasticity, and not in an effect.

  [[nodiscard]] const char* option() const { return is_relative ? "--elasticity" : "--effect"; }
  [[nodiscard]] std::string column() const;
  [[nodiscard]] std::optional<std::string> alternative() const;
};

struct Scenario {
  std::vector<Model::Named> settings;  ///< Columns, and what replaces them.
  std::vector<Change> changes = {};
  std::optional<std::string> money = {};  ///< A column.
  std::optional<Formula> segment = {};
  std::vector<Formula> measures = {};
  std::vector<std::string> ids = {};      ///< Columns of other tables to carry along.
  std::vector<Model::Named> extras = {};  ///< All of the above that are expressions, once it is compiled.
};

/// Parses "COLUMN = EXPRESSION" into the column's name and the formula.
std::vector<Model::Named> parse_settings(const std::vector<std::string>& settings);

/// The test of whether a row or a zone is the alternative of that id.
std::string is_alternative(const Model& model, const std::string& id);

/// Adds a parameter t at 0 for each change, and t ∂V/∂x, or t x ∂V/∂x, to each index V: the slope in t is then the
/// effect of changing x. Then puts the settings in place of their columns in the indices, availabilities and measures.
/// The formulas point into the scenario. Their extras start with the settings' values, and end with the model's `keep`
/// under them. They have no `money` if the scenario changes it, or if it differs by alternative.
Formulas compile_scenario(Model& model, const Table* table, Scenario& scenario);

/// A note if `keep` has dropped rows that it would keep in the scenario. The design must have settings.
std::optional<std::string> note_dropped_rows(const Design& design);

/// The first of the settings that would change an expression of data, directly or through a table's keys.
std::optional<std::string> setting_behind(const Model& model, const Formula& expression,
                                          std::span<const Model::Named> settings);

/// Whether one of them would change the probabilities of belonging to the classes.
bool sets_membership(const Model& model, std::span<const Model::Named> settings);

}  // namespace logsum
