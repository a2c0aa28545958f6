// Why an expression has no value in a row.
#pragma once

#include <string>

#include "engine/expression/bind.hpp"

namespace logsum {

struct Explanation {
  std::string cause;  ///< Such as "column 'cost' is empty".
  std::string mend;   ///< How to give it a value, as a sentence without its first capital or full stop.
  std::string guard;  ///< An expression that is false in such rows, if there is a simple one.
};

/// Follows the missing value down to the cell or the operation that it came from.
Explanation explain_missing(const Binding& binding, NodeId root, std::uint32_t row);

/// The cells that an expression reads in a row, such as "cost = 0, time = 12".
std::string describe_cells(const Binding& binding, std::span<const NodeId> roots, std::uint32_t row);
inline std::string describe_cells(const Binding& binding, NodeId root, std::uint32_t row) {
  return describe_cells(binding, {&root, 1}, row);
}

}  // namespace logsum
