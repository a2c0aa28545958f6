// The variables that divide the data into segments.
#pragma once

#include <compare>

#include "engine/expression/rows.hpp"
#include "engine/model/model.hpp"

namespace logsum::searching {

using Bin = std::uint16_t;

/// Some consecutive bins of a variable.
struct Condition {
  std::uint32_t variable = 0;
  Bin first = 0;
  Bin end = 0;

  [[nodiscard]] bool holds(Bin bin) const { return bin >= first && bin < end; }
  auto operator<=>(const Condition&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// Where all of some conditions hold. Their variables are ascending. Without any, it is everyone.
using Segment = std::vector<Condition>;

/// It has a bin for each of its levels, or for each stretch between its cuts.
struct Variable {
  std::string text;  ///< Its expression.
  std::vector<std::string> levels;
  std::vector<double> cuts;
  /// Between the bins of the conditions that are candidates, from 0 to the number of bins. A threshold that is in the
  /// model may move to any other cut.
  std::vector<Bin> edges;
  kernels::Buffer<Bin> bins;  ///< By row.

  [[nodiscard]] bool has_thresholds() const { return levels.empty(); }
  [[nodiscard]] Bin bin_count() const { return edges.back(); }
  /// Each level, or each side of each threshold.
  [[nodiscard]] std::vector<Condition> candidates(std::uint32_t own_number) const;
  /// Whether it is the opposite of another candidate, which is the plainer way to say the same.
  [[nodiscard]] bool is_opposite(Condition condition) const;
  [[nodiscard]] bool has_moved(Condition condition) const;

  /// Such as "age < 18".
  [[nodiscard]] std::string expression(Condition condition) const;
  /// Such as "age under 18".
  [[nodiscard]] std::string words(Condition condition) const;
};

/// The expressions of those that the model's search names.
std::vector<Model::Named> variable_formulas(const Model& model);
/// Those that take more than one value in these rows. A missing value is refused.
std::vector<Variable> read_variables(const Model& model, const Table& table, Rows rows);

/// The test that an expression has one of some levels: "cars == 2" or "purpose == 'work'".
std::string test_of_level(const std::string& expression, const std::string& level, std::span<const std::string> levels);

}  // namespace logsum::searching
