#include "kernels/histogram.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/histogram.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

/// Adds `Count` vectors of each record. Those of a run of equal cells are summed in registers.
template <std::size_t Count>
HWY_INLINE void add_vectors(const double* record, std::size_t width, std::span<const std::uint32_t> cells,
                            double* table) {
  for (std::size_t row = 0; row < cells.size();) {
    const std::uint32_t cell = cells[row];
    double* target = table + cell * width;
    Vec sums[Count];
    HWY_UNROLL(6)
    for (std::size_t i = 0; i < Count; ++i) sums[i] = load(target + i * lanes);
    for (; row < cells.size() && cells[row] == cell; ++row, record += width) {
      HWY_UNROLL(6)
      for (std::size_t i = 0; i < Count; ++i) sums[i] += load(record + i * lanes);
    }
    HWY_UNROLL(6)
    for (std::size_t i = 0; i < Count; ++i) store(target + i * lanes, sums[i]);
  }
}

}  // namespace

void keep_marked(const double* values, const std::uint64_t* marks, double* result, std::size_t rows) {
  const hn::RebindToUnsigned<Tag> words;
  const auto bit_of_lane = hn::Shl(hn::Set(words, 1), hn::Iota(words, 0));
  for (std::size_t row = 0; row < rows; row += lanes) {
    const auto is_marked = hn::TestBit(hn::Set(words, marks[row / 64] >> row % 64), bit_of_lane);
    store(result + row, IfThenElseZero(hn::RebindMask(tag, is_marked), load(values + row)));
  }
}

void add_by_cell(const double* records, std::size_t width, std::span<const std::uint32_t> cells, double* table) {
  std::size_t done = 0;
  for (; done + 6 * lanes <= width; done += 6 * lanes) add_vectors<6>(records + done, width, cells, table + done);
  for (; done + 2 * lanes <= width; done += 2 * lanes) add_vectors<2>(records + done, width, cells, table + done);
  if (done < width) add_vectors<1>(records + done, width, cells, table + done);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(keep_marked);
void keep_marked(const double* values, const std::uint64_t* marks, double* result, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(keep_marked)(values, marks, result, rows);
}

HWY_EXPORT(add_by_cell);
void add_by_cell(const double* records, std::size_t width, std::span<const std::uint32_t> cells, double* table) {
  HWY_DYNAMIC_DISPATCH(add_by_cell)(records, width, cells, table);
}

}  // namespace logsum::kernels
#endif
