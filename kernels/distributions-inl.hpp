// The logistic and normal distributions and the gamma function, accurate far in the tails. The guard toggles with the
// target.
#if defined(LOGSUM_KERNELS_DISTRIBUTIONS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef LOGSUM_KERNELS_DISTRIBUTIONS_INL_HPP
#undef LOGSUM_KERNELS_DISTRIBUTIONS_INL_HPP
#else
#define LOGSUM_KERNELS_DISTRIBUTIONS_INL_HPP
#endif

#include "kernels/normal_tail.hpp"
#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

inline constexpr double normal_peak = 0.3989422804014327;  // φ(0).

HWY_INLINE Vec logistic(Vec x) {
  const Vec odds = exp_of_negative(hn::Neg(hn::Abs(x)));
  return IfThenElse(x < zero(), odds, splat(1)) / (splat(1) + odds);
}

HWY_INLINE Vec log_logistic(Vec x) { return hn::Min(x, zero()) - hn::Log1p(tag, exp_of_negative(hn::Neg(hn::Abs(x)))); }

/// R(|x|) = Φ(-|x|) e^(x²/2), which neither underflows nor cancels.
HWY_INLINE Vec scaled_tail(Vec x, const std::array<double, 24>& series) {
  const Vec size = hn::Min(hn::Abs(x), splat(1e150));
  const Vec inverse = splat(1) / ((size + splat(tail_pivot)) * (size + splat(1)));
  const Vec t = (size - splat(tail_pivot)) * (size + splat(1)) * inverse;
  const Vec square = t * t;
  Vec even = zero();
  Vec odd = zero();
  HWY_UNROLL(12)
  for (std::size_t power = series.size(); power > 0; power -= 2) {
    even = MulAdd(even, square, splat(series[power - 2]));
    odd = MulAdd(odd, square, splat(series[power - 1]));
  }
  return MulAdd(odd, t, even) * (size + splat(tail_pivot)) * inverse;
}

/// e^(-x²/2).
HWY_INLINE Vec bell(Vec x) { return exp_of_negative(splat(-0.5) * x * x); }

HWY_INLINE Vec normal_cdf(Vec x) {
  const Vec tail = scaled_tail(x, tail_series()) * bell(x);
  return IfThenElse(x < zero(), tail, splat(1) - tail);
}

HWY_INLINE Vec log_normal_cdf(Vec x) {
  const Vec ratio = scaled_tail(x, tail_series());
  return IfThenElse(x < zero(), raw_log(ratio) - splat(0.5) * x * x, hn::Log1p(tag, hn::Neg(ratio * bell(x))));
}

/// φ(x) / Φ(x).
HWY_INLINE Vec inverse_mills(Vec x) {
  const Vec ratio = scaled_tail(x, tail_series());
  return splat(normal_peak) * IfThenElse(x < zero(), splat(1) / ratio, bell(x) / (splat(1) - ratio * bell(x)));
}

/// The derivative of ln Γ(x) of order 0, 1 or 2, for positive x. Γ(x + 1) = x Γ(x) takes x up to where Stirling's
/// series holds.
HWY_INLINE Vec log_gamma(Vec x, int order) {
  constexpr int shift = 12;
  const Mask is_small = x < splat(shift);
  Vec passed = order == 0 ? splat(1) : zero();
  for (int step = 0; step < shift; ++step) {
    const Vec factor = IfThenElse(is_small, x + splat(step), splat(order == 0 ? 1 : infinity));
    passed = order == 0 ? passed * factor : passed + splat(1) / (order == 1 ? factor : factor * factor);
  }
  const Vec y = x + IfThenElseZero(is_small, splat(shift));
  const Vec inverse = splat(1) / y;
  constexpr double bernoulli[]{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730};
  Vec series = zero();
  for (int n = 6; n > 0; --n) {
    const double divisor = order == 0 ? 2 * n * (2 * n - 1) : order == 1 ? 2 * n : 1;
    series = MulAdd(series, inverse * inverse, splat(bernoulli[n - 1] / divisor));
  }
  if (order == 2) return inverse * (splat(1) + inverse * MulAdd(series, inverse, splat(0.5))) + passed;
  if (order == 1) return raw_log(y) - inverse * MulAdd(series, inverse, splat(0.5)) - passed;
  return (y - splat(0.5)) * raw_log(y) - y + MulAdd(series, inverse, splat(0.9189385332046728)) - raw_log(passed);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
