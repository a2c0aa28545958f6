// Finding which of some ids an expression gives.
#pragma once

#include "engine/design/situations.hpp"

namespace logsum {

struct Matches {
  kernels::Buffer<std::uint32_t> positions;  ///< Among the ids, by row, or `Situations::none`.
  Offenders unmatched;
};

Matches match_ids(const Binding& binding, NodeId expression, Rows rows, std::span<const double> ids);

/// The alternative in each row. If it `may_be_missing`, that gives `Situations::none`.
kernels::Buffer<std::uint32_t> match_alternatives(const Binding& binding, const Formulas::Choice& choice,
                                                  NodeId expression, Rows rows, std::string_view key,
                                                  bool may_be_missing = false);

}  // namespace logsum
