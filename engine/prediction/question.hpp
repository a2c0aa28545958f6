// What a question asks of a model, sorted by how it is answered.
#pragma once

#include "engine/predict.hpp"
#include "engine/prediction/applied.hpp"

namespace logsum {

struct Asked {
  Scenario scenario;
  std::vector<Model::Named> values;  ///< Of parameters.
  std::vector<Change> dummies;       ///< Effects that are a difference between two scenarios, and no slope.

  [[nodiscard]] bool has_settings() const { return !scenario.settings.empty(); }

  /// The scenario with other settings, and without its changes.
  [[nodiscard]] Scenario with(std::vector<Model::Named> settings) const;
  [[nodiscard]] Scenario with_dummy(const Model& model, const Change& dummy, int value) const;
};

/// Only with the table is it known which columns are dummies.
Asked interpret(const Model& model, const Question& question, const Table* table);

/// The model with the rows that the question keeps.
Model narrowed(Model model, const Question& question);

/// Refuses what needs alternatives by name where they have none, and an alternative that is not there.
void require_names(const Applied& applied, const Question& question);

/// A step that moves the column by about a millionth of its size.
double step_for(const Change& change, const Table& table);

}  // namespace logsum
