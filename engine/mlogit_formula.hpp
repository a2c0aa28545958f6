// The everyday model in one line, as a formula like mlogit's.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "model/model.hpp"
#include "table/table.hpp"

namespace logsum {

struct MlogitFormula {
  using Pairs = std::vector<std::pair<std::string, std::string>>;

  /// Such as "choice ~ cost | income | time". The first part has coefficients that all alternatives share. The second
  /// has one for each alternative but the reference, like the constants. The third has one for each alternative.
  std::string text;

  std::vector<std::string> situation;  ///< Its columns make the data long.
  std::optional<std::string> alternative;
  std::vector<std::string> panel, cluster;
  std::optional<std::string> weight, available;

  Pairs alternatives;                    ///< Names and ids. By default they are those in the data, in ascending order.
  std::optional<std::string> reference;  ///< By default the first alternative.
  std::vector<std::pair<std::string, std::vector<std::string>>> nests;

  Pairs random;  ///< Terms of the first part, and their distributions.
  bool is_correlated = false;
  std::size_t classes = 0;                ///< Each has all coefficients to itself.
  std::optional<std::string> membership;  ///< Terms, such as "income + age".
};

/// Those of the data's columns, which have these names, that `expand` may look at.
std::vector<ColumnRequest> columns_to_expand(const MlogitFormula& formula, std::span<const std::string> names);

/// The ordinary model that the formula stands for. The table tells it the alternatives, their columns in wide data,
/// and the levels of any categories. Throws `InputError`.
Model expand(const MlogitFormula& formula, const Table& table);

}  // namespace logsum
