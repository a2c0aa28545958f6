#include "kernels/draws.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/draws.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

template <std::size_t Size>
HWY_INLINE Vec polynomial(Vec x, const double (&coefficients)[Size]) {
  Vec value = splat(coefficients[0]);
  HWY_UNROLL(16)
  for (std::size_t index = 1; index < Size; ++index) value = MulAdd(value, x, splat(coefficients[index]));
  return value;
}

/// The normal quantile of (1 + u) / 2, by Acklam's rational approximation: a relative error under 1.2e-9.
HWY_INLINE Vec normal_quantile(Vec u) {
  constexpr double centre_top[] = {-3.969683028665376e+01, 2.209460984245205e+02,  -2.759285104469687e+02,
                                   1.383577518672690e+02,  -3.066479806614716e+01, 2.506628277459239e+00};
  constexpr double centre_bottom[] = {-5.447609879822406e+01, 1.615858368580409e+02,  -1.556989798598866e+02,
                                      6.680131188771972e+01,  -1.328068155288572e+01, 1};
  constexpr double tail_top[] = {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00,
                                 -2.549732539343734e+00, 4.374664141464968e+00,  2.938163982698783e+00};
  constexpr double tail_bottom[] = {7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00,
                                    3.754408661907416e+00, 1};
  const Vec offset = u * splat(0.5);
  const Vec square = offset * offset;
  const Vec centre = offset * polynomial(square, centre_top) / polynomial(square, centre_bottom);
  const Vec beyond = splat(0.5) - hn::Abs(offset);
  const Mask in_tail = beyond < splat(0.02425);
  if (hn::AllFalse(tag, in_tail)) return centre;
  const Vec depth = hn::Sqrt(splat(-2) * raw_log(beyond));
  return IfThenElse(in_tail, hn::CopySign(polynomial(depth, tail_top) / polynomial(depth, tail_bottom), u), centre);
}

HWY_INLINE Vec triangular_quantile(Vec u) { return hn::CopySign(splat(1) - hn::Sqrt(splat(1) - hn::Abs(u)), u); }

}  // namespace

void make_draws(Distribution distribution, std::span<const std::uint32_t> points, std::uint32_t scramble, double sign,
                double* result) {
  const hn::Rebind<std::uint32_t, Tag> words;
  const hn::Rebind<std::int32_t, Tag> signed_words;
  for (std::size_t row = 0; row < points.size(); row += lanes) {
    const auto bits = hn::Xor(hn::LoadU(words, &points[row]), hn::Set(words, scramble));
    const Vec u = (hn::PromoteTo(tag, hn::BitCast(signed_words, bits)) + splat(0.5)) * splat(sign * 0x1p-31);
    switch (distribution) {
      case Distribution::normal: store(result + row, normal_quantile(u)); break;
      case Distribution::uniform: store(result + row, u); break;
      case Distribution::triangular: store(result + row, triangular_quantile(u)); break;
    }
  }
}

void make_nodes(const Lattice& lattice, std::size_t count, std::size_t rows, double* nodes, double* log_weights) {
  const hn::Rebind<std::uint32_t, Tag> words;
  const hn::Rebind<std::int32_t, Tag> signed_words;
  const Vec log_share = splat(-std::log(static_cast<double>(count)));
  for (std::size_t row = 0; row < rows; row += lanes) {
    const auto node_number = hn::Iota(words, static_cast<std::uint32_t>(row));
    const auto number = lattice.mirrored != 0 ? hn::ShiftRight<1>(node_number) : node_number;
    const auto flip = hn::Zero(words) - hn::And(node_number, hn::Set(words, 1));
    Vec squares = zero();
    Vec stretch = splat(1);
    for (std::size_t j = 0; j < lattice.steps.size(); ++j) {
      auto bits = number * hn::Set(words, lattice.steps[j]) + hn::Set(words, lattice.shifts[j]);
      if (j < 64 && (lattice.mirrored >> j & 1) != 0) bits = hn::Xor(bits, flip);
      const Vec t =
          normal_quantile((hn::PromoteTo(tag, hn::BitCast(signed_words, bits)) + splat(0.5)) * splat(0x1p-31));
      const Vec bend = t * t * splat(lattice.cubic);
      const Vec node = t * (splat(lattice.linear) + bend);
      squares = MulAdd(t - node, t + node, squares);
      stretch *= MulAdd(bend, splat(3), splat(lattice.linear));
      store(nodes + j * rows + row, node);
    }
    store(log_weights + row, MulAdd(squares, splat(0.5), raw_log(stretch) + log_share));
  }
  std::fill(log_weights + count, log_weights + rows, -infinity);
}

void shape_nodes(const double* shape, std::size_t size, std::size_t rows, double* nodes, double* log_weights) {
  const double* factor = shape + size;
  double log_volume = 0;
  for (std::size_t j = 0; log_weights != nullptr && j < size; ++j) log_volume += std::log(factor[j * (j + 3) / 2]);
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec squares = zero();
    for (std::size_t i = size; i-- > 0;) {
      const Vec before = load(nodes + i * rows + row);
      Vec after = splat(shape[i]);
      for (std::size_t j = 0; j <= i; ++j)
        after = MulAdd(splat(factor[i * (i + 1) / 2 + j]), load(nodes + j * rows + row), after);
      store(nodes + i * rows + row, after);
      squares = MulAdd(before - after, before + after, squares);
    }
    if (log_weights != nullptr)
      store(log_weights + row, MulAdd(squares, splat(0.5), load(log_weights + row) + splat(log_volume)));
  }
}

void move_normal(double* nodes, const double* moved, double log_volume, double* log_weights, std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec before = load(nodes + row);
    const Vec after = load(moved + row);
    store(log_weights + row,
          load(log_weights + row) + (before * before - after * after) * splat(0.5) - splat(log_volume));
    store(nodes + row, after);
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(make_draws);
void make_draws(Distribution distribution, std::span<const std::uint32_t> points, std::uint32_t scramble, double sign,
                double* result) {
  HWY_DYNAMIC_DISPATCH(make_draws)(distribution, points, scramble, sign, result);
}

HWY_EXPORT(make_nodes);
void make_nodes(const Lattice& lattice, std::size_t count, std::size_t rows, double* nodes, double* log_weights) {
  HWY_DYNAMIC_DISPATCH(make_nodes)(lattice, count, rows, nodes, log_weights);
}

HWY_EXPORT(shape_nodes);
void shape_nodes(const double* shape, std::size_t size, std::size_t rows, double* nodes, double* log_weights) {
  HWY_DYNAMIC_DISPATCH(shape_nodes)(shape, size, rows, nodes, log_weights);
}

HWY_EXPORT(move_normal);
void move_normal(double* nodes, const double* moved, double log_volume, double* log_weights, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(move_normal)(nodes, moved, log_volume, log_weights, rows);
}

}  // namespace logsum::kernels
#endif
