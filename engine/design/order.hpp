// Sorting situations so that neighbours have their zeros in the same terms.
#pragma once

#include "engine/design/situations.hpp"
#include "engine/design/terms.hpp"

namespace logsum {

/// Situations are sorted within windows of this many, so that packing reads the table from cache.
inline constexpr std::size_t sort_window = std::size_t{1} << 16;

/// The factors worth sorting by, those first that save the most columns for each bit of a sort key.
struct Pattern {
  Program program;
  std::vector<double> shares;  ///< Of rows in which each output is not zero.
  std::vector<const Lookup*>
      lookups;             ///< Whose levels come before those. Their indices are the program's last outputs.
  bool has_zeros = false;  ///< Whether any factor is often zero, worth sorting by or not.

  [[nodiscard]] bool sorts() const { return !shares.empty() || !lookups.empty(); }
};

Pattern find_pattern(const Situations& situations, const Terms& terms, const Binding& binding, bool is_ragged);

/// Any order gives the same answer. This one keeps segments together, and lets blocks leave out the most columns or,
/// among zones, share the most sets.
kernels::Buffer<std::uint32_t> order_by(const Pattern& pattern, const Situations& situations, const Terms& terms,
                                        const Binding& binding, bool is_ragged);

}  // namespace logsum
