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

struct Softmax {
  double* shares;  ///< e^value / Σ e^value, by slot and row.
  double* logsum;  ///< ln Σ e^value, by row.
};

/// A value of minus infinity has no share. A row of nothing else has no shares and a logsum of minus infinity.
inline Softmax softmax(const double* values, std::size_t slots, std::size_t rows, Arena& arena) {
  const std::size_t cells = slots * rows;
  const Softmax result{arena.allocate(cells), arena.allocate(rows)};
  double* totals = arena.allocate(rows);
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec top = splat(-infinity);
    for (std::size_t cell = row; cell < cells; cell += rows) top = hn::Max(top, load(values + cell));
    Vec total = zero();
    for (std::size_t cell = row; cell < cells; cell += rows) {
      const Vec term = raw_exp(load(values + cell) - top);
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
    store(result.logsum + row, load(result.logsum + row) + raw_log(total));
  }
  return result;
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
