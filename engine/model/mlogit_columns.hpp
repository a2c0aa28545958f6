// What the variables of a formula stand for in some data.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/mlogit_formula.hpp"
#include "engine/model/mlogit_terms.hpp"
#include "engine/table/table.hpp"

namespace logsum::mlogit {

/// A column's name as an expression.
std::string as_expression(const std::string& name);

/// The column, if the expression is nothing but its name.
const Table::Column* column_of(const Table& table, std::string_view expression);

/// The distinct values of the columns, in ascending order and without missing ones.
std::vector<std::string> levels_of(const Table& table, std::span<const Table::Column* const> columns);

/// What one coefficient multiplies.
struct Regressor {
  std::string label;
  /// Its expression for each alternative, which is empty where the alternative lacks it. In long data there is one.
  std::vector<std::string> values;
};

class Regressors {
 public:
  /// Wide data tells the columns of alternatives apart by their names, or else by their ids. Long data has neither.
  explicit Regressors(const Table& table, const MlogitFormula::Pairs& alternatives = {});

  /// The expression with each alternative's own columns in place of the variables.
  [[nodiscard]] std::vector<std::string> values_of(const std::string& expression) const;

  /// One for a term of numbers, and else one for each level. As in R, the first level is left out where the rest of
  /// the term is in the model too: among the terms of its `part` or, if nothing is left, as a constant.
  [[nodiscard]] std::vector<Regressor> of(const Term& term, std::span<const Term> part, bool has_constant) const;

  /// The words that stand beside the variable in other columns as the alternatives' names do, such as "auto" in
  /// `cost_auto`. Nothing if it has no columns by alternative.
  [[nodiscard]] std::optional<std::set<std::string>> strangers_beside(std::string_view variable) const;

 private:
  [[nodiscard]] std::optional<std::string> own_column(std::string_view variable, const std::string& alternative) const;
  [[nodiscard]] std::vector<std::string> columns_for(std::string_view variable) const;
  [[nodiscard]] std::vector<Regressor> of(const Variable& variable, bool skips_first_level) const;

  const Table& table_;
  std::vector<std::string> alternatives_;
  std::vector<std::string> ids_;
};

}  // namespace logsum::mlogit
