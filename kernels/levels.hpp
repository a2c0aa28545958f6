// A level that all of a situation's alternatives share changes no probability, but a large one cancels the Hessian
// away.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace logsum::kernels {

/// Values that differ by this share of their size, as x / 100 and 0.01 * x may, must not identify a parameter.
inline constexpr double rounding_error = 0x1p-50;

/// One slot of a term that every slot has.
struct GenericSlot {
  double* values;
  const double* offset;  ///< Minus infinity where the alternative is unavailable; null if it never is.
};

/// Subtracts the first available slot's value from all slots. A row with a zero has no such level, and keeps its zeros.
void subtract_common_level(std::span<const GenericSlot> slots, std::size_t rows);

/// In a ragged block, whose columns are worth leaving where they lie: whether the values of some set share a level that
/// is large beside their differences.
bool has_large_level(const double* values, std::span<const std::uint32_t> starts);

void subtract_large_levels(double* values, std::span<const std::uint32_t> starts);

}  // namespace logsum::kernels
