#include "kernels/levels.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/levels.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

void subtract_common_level(std::span<const GenericSlot> slots, std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec level = zero();
    Mask has_zero = hn::FirstN(tag, 0);
    for (std::size_t index = slots.size(); index-- > 0;) {
      const Mask open = is_open(slots[index].offset, row);
      const Vec value = load(slots[index].values + row);
      level = IfThenElse(open, value, level);
      has_zero = hn::Or(has_zero, hn::And(open, value == zero()));
    }
    level = hn::IfThenZeroElse(has_zero, level);
    const Vec noise = hn::Abs(level) * splat(rounding_error);
    for (const GenericSlot& slot : slots) {
      const Vec difference = load(slot.values + row) - level;
      store(slot.values + row,
            IfThenElseZero(hn::And(is_open(slot.offset, row), hn::Abs(difference) > noise), difference));
    }
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {
namespace {

/// The first value if all the others are close to it, and otherwise 0.
double large_level(const double* begin, const double* end) {
  constexpr double closeness = 1.0 / 32;  // A level that is further off costs the Hessian three digits at most.
  const auto is_close = [&](double value) { return std::abs(value - *begin) < closeness * std::abs(*begin); };
  return std::all_of(begin, end, is_close) ? *begin : 0;
}

}  // namespace

HWY_EXPORT(subtract_common_level);
void subtract_common_level(std::span<const GenericSlot> slots, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(subtract_common_level)(slots, rows);
}

bool has_large_level(const double* values, std::span<const std::uint32_t> starts) {
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    if (large_level(values + starts[row], values + starts[row + 1]) != 0) return true;
  }
  return false;
}

void subtract_large_levels(double* values, std::span<const std::uint32_t> starts) {
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const double level = large_level(values + starts[row], values + starts[row + 1]);
    for (std::size_t cell = starts[row]; level != 0 && cell < starts[row + 1]; ++cell)
      values[cell] = std::abs(values[cell] - level) > rounding_error * std::abs(level) ? values[cell] - level : 0;
  }
}

}  // namespace logsum::kernels
#endif
