// The logit formula, safe from overflow. The guard toggles with the target.
#if defined(LOGSUM_KERNELS_SOFTMAX_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LOGSUM_KERNELS_SOFTMAX_INL_HPP
#undef LOGSUM_KERNELS_SOFTMAX_INL_HPP
#else
#define LOGSUM_KERNELS_SOFTMAX_INL_HPP
#endif

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

/// e^x for x up to 0, to about one unit in the last place, with 0 below -708 and for NaN. Knowing the range makes it
/// a third shorter than a general one, and mixed models spend much of their time here.
HWY_INLINE Vec exp_of_negative(Vec x) {
  constexpr double to_integer = 0x1.8p52;  // Adding it rounds, and leaves the integer in the low bits.
  const Vec rounded = MulAdd(x, splat(1.4426950408889634), splat(to_integer));
  const Vec power = rounded - splat(to_integer);
  const Vec r = MulAdd(power, splat(-1.9082149292705877e-10), MulAdd(power, splat(-0.6931471803691238), x));
  // Taylor's series to r^12, as an even and an odd half that can run side by side.
  const Vec square = r * r;
  Vec even = splat(1.0 / 479001600);
  for (const double factorial : {3628800.0, 40320.0, 720.0, 24.0, 2.0})
    even = MulAdd(even, square, splat(1 / factorial));
  Vec odd = splat(1.0 / 39916800);
  for (const double factorial : {362880.0, 5040.0, 120.0, 6.0, 1.0}) odd = MulAdd(odd, square, splat(1 / factorial));
  const Vec series = MulAdd(MulAdd(even, r, odd), r, splat(1));
  const hn::RebindToUnsigned<Tag> bits;
  const auto scaled = hn::BitCast(bits, series) + hn::ShiftLeft<52>(hn::BitCast(bits, rounded));
  return IfThenElseZero(x >= splat(-708), hn::BitCast(tag, scaled));
}

struct Softmax {
  double* shares;  ///< e^value / Σ e^value, by slot and row.
  double* logsum;  ///< ln Σ e^value, by row.
};

/// A value of minus infinity has no share. A row of nothing else has no shares and a logsum of minus infinity.
/// Without `wants_logsum`, the logsum is left unfinished.
inline Softmax softmax(const double* values, std::size_t slots, std::size_t rows, Arena& arena,
                       bool wants_logsum = true) {
  const std::size_t cells = slots * rows;
  const Softmax result{arena.allocate(cells), arena.allocate(rows)};
  double* totals = arena.allocate(rows);
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec top = splat(-infinity);
    for (std::size_t cell = row; cell < cells; cell += rows) top = hn::Max(top, load(values + cell));
    Vec total = zero();
    for (std::size_t cell = row; cell < cells; cell += rows) {
      const Vec term = exp_of_negative(load(values + cell) - top);
      store(result.shares + cell, term);
      total = total + term;
    }
    store(result.logsum + row, top);
    store(totals + row, hn::Max(total, splat(1)));
  }
  // A loop of its own keeps the logarithm from waiting on the exponentials.
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec total = load(totals + row);
    const Vec inverse = splat(1) / total;
    for (std::size_t cell = row; cell < cells; cell += rows)
      store(result.shares + cell, load(result.shares + cell) * inverse);
    if (wants_logsum) store(result.logsum + row, load(result.logsum + row) + raw_log(total));
  }
  return result;
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
