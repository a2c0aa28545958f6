// The vocabulary of code that Highway compiles once for each instruction set. The guard toggles with the target.
#if defined(LOGSUM_KERNELS_SIMD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LOGSUM_KERNELS_SIMD_INL_HPP
#undef LOGSUM_KERNELS_SIMD_INL_HPP
#else
#define LOGSUM_KERNELS_SIMD_INL_HPP
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstddef>
#include <limits>

#include "kernels/memory.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, line_lanes>;
using Vec = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
using hn::IfThenElse;
using hn::IfThenElseZero;
using hn::MulAdd;

inline constexpr Tag tag;
inline constexpr std::size_t lanes = hn::MaxLanes(tag);
inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// A column that is borrowed from a table may start anywhere.
HWY_INLINE Vec load(const double* from) { return hn::LoadU(tag, from); }
HWY_INLINE void store(double* to, Vec value) { hn::Store(value, tag, to); }
HWY_INLINE Vec splat(double value) { return hn::Set(tag, value); }
HWY_INLINE Vec zero() { return hn::Zero(tag); }
HWY_INLINE double sum_lanes(Vec value) { return hn::GetLane(hn::SumOfLanes(tag, value)); }
/// For a product that is not negative. `Abs` keeps the compiler from fusing the two, because a loop waits half as long
/// for an addition as for a multiply-add.
HWY_INLINE Vec add_unfused(Vec sum, Vec product) { return sum + hn::Abs(product); }
HWY_INLINE Mask is_nan(Vec value) { return hn::IsNaN(value); }
HWY_INLINE Mask is_finite(Vec value) { return hn::IsFinite(value); }

/// Whether an alternative is available, given offsets that are minus infinity where it is not. They may be null.
HWY_INLINE Mask is_open(const double* offset, std::size_t row) {
  return (offset != nullptr ? load(offset + row) : zero()) == zero();
}

/// e^x for x up to 706, with 0 for minus infinity and, unlike std::exp, for NaN.
HWY_INLINE Vec raw_exp(Vec x) {
  return hn::Exp(tag, IfThenElse(x > splat(-1000), hn::Min(x, splat(707)), splat(-1000)));
}
/// ln x for positive, finite x.
HWY_INLINE Vec raw_log(Vec x) { return hn::Log(tag, x); }

/// A new column of `formula` applied to the same row of each of `columns`.
template <class Formula, class... Columns>
HWY_INLINE double* map(Arena& arena, std::size_t rows, const Formula& formula, const Columns*... columns) {
  double* result = arena.allocate(rows);
  for (std::size_t row = 0; row < rows; row += lanes) store(result + row, formula(load(columns + row)...));
  return result;
}

HWY_INLINE double* negated(const double* values, std::size_t rows, Arena& arena) {
  return map(
      arena, rows, [](Vec value) HWY_ATTR { return hn::Neg(value); }, values);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
