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

// The normal quantile of (1 + u) / 2, by Acklam's rational approximations: a relative error under 1.2e-9.
constexpr double tail_from = 1 - 2 * 0.02425;

HWY_INLINE Vec central_quantile(Vec u) {
  constexpr double top[] = {-3.969683028665376e+01, 2.209460984245205e+02,  -2.759285104469687e+02,
                            1.383577518672690e+02,  -3.066479806614716e+01, 2.506628277459239e+00};
  constexpr double bottom[] = {-5.447609879822406e+01, 1.615858368580409e+02,  -1.556989798598866e+02,
                               6.680131188771972e+01,  -1.328068155288572e+01, 1};
  const Vec offset = u * splat(0.5);
  const Vec square = offset * offset;
  return offset * polynomial(square, top) / polynomial(square, bottom);
}

HWY_INLINE Vec tail_quantile(Vec u) {
  constexpr double top[] = {-7.784894002430293e-03, -3.223964580411365e-01, -2.400758277161838e+00,
                            -2.549732539343734e+00, 4.374664141464968e+00,  2.938163982698783e+00};
  constexpr double bottom[] = {7.784695709041462e-03, 3.224671290700398e-01, 2.445134137142996e+00,
                               3.754408661907416e+00, 1};
  const Vec depth = hn::Sqrt(splat(-2) * raw_log((splat(1) - hn::Abs(u)) * splat(0.5)));
  return hn::CopySign(polynomial(depth, top) / polynomial(depth, bottom), u);
}

constexpr std::size_t quantiles_at_a_time = 128;

/// In place. One value in twenty lies in a tail, so those are gathered to share their dear vectors.
void normal_quantiles(double* values, std::size_t rows) {
  alignas(cache_line) double tails[quantiles_at_a_time + lanes];
  std::uint32_t places[quantiles_at_a_time + 1];
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < rows; ++row) {
    places[count] = row;
    count += std::abs(values[row]) > tail_from ? 1 : 0;
  }
  for (std::size_t tail = 0; tail < count; ++tail) tails[tail] = values[places[tail]];
  std::fill_n(tails + count, lanes, tail_from);
  for (std::size_t row = 0; row < rows; row += lanes) store(values + row, central_quantile(load(values + row)));
  for (std::size_t tail = 0; tail < count; tail += lanes) store(tails + tail, tail_quantile(load(tails + tail)));
  for (std::size_t tail = 0; tail < count; ++tail) values[places[tail]] = tails[tail];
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
    store(result + row, distribution == Distribution::triangular ? triangular_quantile(u) : u);
  }
  for (std::size_t row = 0; distribution == Distribution::normal && row < points.size(); row += quantiles_at_a_time)
    normal_quantiles(result + row, std::min(quantiles_at_a_time, points.size() - row));
}

// Both of these work on a few rows at a time, in arrays of their own. The columns of the nodes are often a power of two
// apart, and would push each other out of the cache.
void make_nodes(const Lattice& lattice, std::size_t count, std::size_t rows, double* nodes, double* log_weights) {
  constexpr std::size_t at_a_time = quantiles_at_a_time;
  const hn::Rebind<std::uint32_t, Tag> words;
  const hn::Rebind<std::int32_t, Tag> signed_words;
  const Vec log_share = splat(-std::log(static_cast<double>(count)));
  const Vec linear = splat(lattice.linear);
  const Vec cubic = splat(lattice.cubic);
  for (std::size_t first = 0; first < rows; first += at_a_time) {
    const std::size_t size = std::min(at_a_time, rows - first);
    alignas(cache_line) double squares[at_a_time];
    alignas(cache_line) double stretches[at_a_time];
    std::fill_n(squares, size, 0.0);
    std::fill_n(stretches, size, 1.0);
    for (std::size_t j = 0; j < lattice.steps.size(); ++j) {
      double* own = nodes + j * rows + first;
      const auto step = hn::Set(words, lattice.steps[j]);
      const auto shift = hn::Set(words, lattice.shifts[j]);
      const auto is_mirrored = hn::Set(words, j < 64 ? lattice.mirrored >> j & 1 : 0);
      for (std::size_t row = 0; row < size; row += lanes) {
        const auto node_number = hn::Iota(words, static_cast<std::uint32_t>(first + row));
        const auto number = lattice.mirrored != 0 ? hn::ShiftRight<1>(node_number) : node_number;
        const auto bits = hn::Xor(number * step + shift, hn::Zero(words) - hn::And(node_number, is_mirrored));
        store(own + row, (hn::PromoteTo(tag, hn::BitCast(signed_words, bits)) + splat(0.5)) * splat(0x1p-31));
      }
      normal_quantiles(own, size);
      for (std::size_t row = 0; row < size; row += lanes) {
        const Vec t = load(own + row);
        const Vec bend = t * t * cubic;
        const Vec node = t * (linear + bend);
        store(squares + row, MulAdd(t - node, t + node, load(squares + row)));
        store(stretches + row, load(stretches + row) * MulAdd(bend, splat(3), linear));
        store(own + row, node);
      }
    }
    for (std::size_t row = 0; row < size; row += lanes)
      store(log_weights + first + row,
            MulAdd(load(squares + row), splat(0.5), raw_log(load(stretches + row)) + log_share));
  }
  std::fill(log_weights + count, log_weights + rows, -infinity);
}

void shape_nodes(const double* shape, std::size_t size, std::size_t rows, double* nodes, double* log_weights) {
  constexpr std::size_t vectors = 4;
  constexpr std::size_t at_a_time = vectors * lanes;
  const double* factor = shape + size;
  double log_volume = 0;
  for (std::size_t j = 0; log_weights != nullptr && j < size; ++j) log_volume += std::log(factor[j * (j + 3) / 2]);
  alignas(cache_line) double before[most_shaped][at_a_time];
  for (std::size_t first = 0; first < rows; first += at_a_time) {
    // A short last stretch repeats its last vector.
    const auto row_of = [&](std::size_t v) { return std::min(first + v * lanes, rows - lanes); };
    Vec squares[vectors] = {zero(), zero(), zero(), zero()};
    for (std::size_t i = 0; i < size; ++i) {
      Vec after[vectors];
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < vectors; ++v) {
        store(before[i] + v * lanes, load(nodes + i * rows + row_of(v)));
        after[v] = splat(shape[i]);
      }
      for (std::size_t j = 0; j <= i; ++j) {
        const Vec entry = splat(factor[i * (i + 1) / 2 + j]);
        HWY_UNROLL(4)
        for (std::size_t v = 0; v < vectors; ++v) after[v] = MulAdd(entry, load(before[j] + v * lanes), after[v]);
      }
      HWY_UNROLL(4)
      for (std::size_t v = 0; v < vectors; ++v) {
        const Vec own = load(before[i] + v * lanes);
        squares[v] = MulAdd(own - after[v], own + after[v], squares[v]);
        store(nodes + i * rows + row_of(v), after[v]);
      }
    }
    for (std::size_t v = 0, row = first; log_weights != nullptr && v < vectors && row < rows; ++v, row += lanes)
      store(log_weights + row, MulAdd(squares[v], splat(0.5), load(log_weights + row) + splat(log_volume)));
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
