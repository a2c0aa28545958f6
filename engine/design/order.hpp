// Sorting situations so that neighbours have their zeros in the same terms.
#pragma once

#include "engine/design/situations.hpp"
#include "engine/design/terms.hpp"

namespace logsum {

/// Situations are sorted within windows of this many, so that packing reads the table from cache.
inline constexpr std::size_t sort_window = std::size_t{1} << 16;

/// Any order gives the same answer; this one lets blocks leave out the most columns.
kernels::Buffer<std::uint32_t> order_by_pattern(const Situations& situations, const Terms& terms,
                                                const Binding& binding);

}  // namespace logsum
