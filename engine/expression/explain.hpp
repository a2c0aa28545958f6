// Why an expression has no value in a row.
#pragma once

#include <string>

#include "engine/expression/bind.hpp"

namespace logsum {

struct Explanation {
  std::string cause;  ///< Such as "column 'cost' is empty".
  std::string advice;
};

/// Follows the missing value down to the cell or the operation that it came from.
Explanation explain_missing(const Binding& binding, NodeId root, std::uint32_t row);

/// The cells that an expression reads in a row, such as "cost = 0, time = 12".
std::string describe_cells(const Binding& binding, NodeId root, std::uint32_t row);

}  // namespace logsum
