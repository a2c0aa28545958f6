// One small model of each kind of likelihood beyond the single choice, with its true values and data made from them.
#pragma once

#include "tests/support.hpp"

namespace logsum::testing {

struct Specimen {
  std::string name;
  std::string keys;        ///< Of `[data]`.
  std::string parameters;  ///< At their true values.
  std::string parts;       ///< The rest of the model file.
  bool is_long = false;
  /// Adds the observations, where `simulate` cannot.
  std::function<void(Columns&, std::uint64_t seed)> observe = {};

  [[nodiscard]] std::string text(std::string_view more_keys = "") const;
  [[nodiscard]] Model truth(std::string_view more_keys = "") const;
  /// The model as a user would start it: scales and nests at 1, thresholds in order, and all else at 0.
  [[nodiscard]] Model blank(std::string_view more_keys = "") const;
  /// The columns of `survey`, or of its long form, with what the model observes.
  [[nodiscard]] Columns data(std::size_t situations, std::uint64_t seed = 1) const;
  [[nodiscard]] bool is_mixed() const { return !truth().draws.empty() || truth().classes.count > 0; }
};

const std::vector<Specimen>& specimens();
const Specimen& specimen(std::string_view name);

}  // namespace logsum::testing
