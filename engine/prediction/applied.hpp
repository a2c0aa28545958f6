// A model applied to a table under one scenario.
#pragma once

#include "engine/prediction/applying.hpp"
#include "engine/prediction/forecast.hpp"
#include "engine/prediction/scenario.hpp"

namespace logsum {

/// It points into the table.
class Applied {
 public:
  Applied(Model model, Scenario scenario, const Table& table, Observing observing, std::vector<std::string>& notes);

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Scenario& scenario() const { return scenario_; }
  /// The parameters, and after them a step of 0 for each of the scenario's changes.
  [[nodiscard]] const Vector& x() const { return x_; }

  /// The positions of the components that predict something.
  [[nodiscard]] const std::vector<std::size_t>& predicted() const { return predicted_; }
  [[nodiscard]] const ShareNames& names(std::size_t component) const { return names_[component]; }

  /// Whether it has observed every part of the model.
  [[nodiscard]] bool is_observed() const;

 private:
  Formulas formulate(const Table& table, Observing observing, std::vector<std::string>& notes);

  Model model_;
  Scenario scenario_;
  Design design_;
  Vector x_;
  std::vector<std::size_t> predicted_;
  std::vector<ShareNames> names_;
};

}  // namespace logsum
