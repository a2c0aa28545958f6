// Finding the levels that expressions of data take.
#pragma once

#include "engine/design/situations.hpp"
#include "engine/model/members.hpp"

namespace logsum {

struct Sighting {
  std::vector<double> values;  ///< Of each expression.
  std::uint32_t row;           ///< The first that has them.
};

/// The distinct values that the expressions take together, in those `rows` where `condition` is true and none is
/// missing. It gives up soon after it has found more than `most`.
std::vector<Sighting> distinct_values(const Binding& binding, std::span<const NodeId> expressions, NodeId condition,
                                      Rows rows, std::size_t most);

/// Tells `members` the levels of each subscript in some indices, where those are available.
void find_members(const Reading& reading, const Situations& situations, std::span<const Specification::Index> indices,
                  Members& members);

/// The same for expressions without data.
void find_members(const Reading& reading, std::span<const NodeId> constants, Members& members);

}  // namespace logsum
