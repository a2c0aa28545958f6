#include "kernels/packing.hpp"

#include <hwy/contrib/sort/vqsort.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/packing.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

/// Finds the largest magnitude's bit pattern, which orders 0 < numbers < infinity < NaN.
class ContentTracker {
 public:
  ContentTracker() : top_(hn::Zero(Bits())) {}

  HWY_INLINE void see(Vec value) { top_ = hn::Max(top_, hn::BitCast(Bits(), hn::Abs(value))); }

  [[nodiscard]] HWY_INLINE Content content() const {
    const Vec top = hn::BitCast(tag, top_);
    if (!hn::AllTrue(tag, is_finite(top))) return Content::not_finite;
    return hn::AllTrue(tag, top == zero()) ? Content::zeros : Content::numbers;
  }

 private:
  using Bits = hn::RebindToSigned<Tag>;
  hn::Vec<Bits> top_;
};

}  // namespace

void gather_finite(const double* source, std::span<const std::uint32_t> rows, double* result) {
  for (std::size_t row = 0; row < rows.size(); row += line_lanes) {
    HWY_UNROLL(8)
    for (std::size_t lane = 0; lane < line_lanes; ++lane) result[row + lane] = source[rows[row + lane]];
  }
  for (std::size_t row = 0; row < rows.size(); row += lanes) {
    const Vec value = load(result + row);
    store(result + row, IfThenElse(is_finite(value), value, hn::NaN(tag)));
  }
}

bool are_consecutive(std::span<const std::uint32_t> rows) {
  if (rows.back() - rows.front() + 1 != rows.size()) return false;
  std::uint32_t gaps = 0;
  for (std::size_t index = 1; index < rows.size(); ++index) gaps |= rows[index] - rows[index - 1] - 1;
  return gaps == 0;
}

bool are_finite(const double* values, std::size_t rows) {
  ContentTracker tracker;
  for (std::size_t row = 0; row < rows; row += lanes) {
    prefetch(values + rows + row);
    tracker.see(load(values + row));
  }
  return tracker.content() != Content::not_finite;
}

bool mark_nonzero(std::span<const double> values, std::uint64_t* marks) {
  ContentTracker tracker;
  for (std::size_t first = 0; first < values.size(); first += 64) {
    const std::size_t count = std::min<std::size_t>(64, values.size() - first);
    std::uint64_t word = 0;
    for (std::size_t row = 0; row < count; row += lanes) {
      const Vec value = IfThenElseZero(hn::FirstN(tag, count - row), load(values.data() + first + row));
      tracker.see(value);
      std::uint64_t bits = 0;
      hn::StoreMaskBits(tag, value != zero(), reinterpret_cast<std::uint8_t*>(&bits));
      word |= bits << row;
    }
    marks[first / 64] = word;
  }
  return tracker.content() != Content::not_finite;
}

Content classify(const double* values, std::size_t rows, bool known_finite) {
  if (known_finite && !hn::AllTrue(tag, hn::Or(load(values) == zero(), load(values) == splat(1))))
    return Content::numbers;
  ContentTracker tracker;
  Vec other_bits = zero();
  for (std::size_t row = 0; row < rows; row += lanes) {
    tracker.see(load(values + row));
    other_bits = hn::Or(other_bits, hn::Abs(load(values + row) - splat(1)));
  }
  return hn::AllTrue(tag, other_bits == zero()) ? Content::ones : tracker.content();
}

Content masked_product(std::span<const double* const> factors, const double* offset, double* result, std::size_t rows) {
  ContentTracker tracker;
  for (std::size_t row = 0; row < rows; row += lanes) {
    Vec product = splat(1);
    for (const double* factor : factors) product = product * load(factor + row);
    product = IfThenElseZero(is_open(offset, row), product);
    tracker.see(product);
    store(result + row, product);
  }
  return tracker.content();
}

void narrow_by_pattern(const double* values, double share, double* low, double* width, std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Mask is_zero = load(values + row) == zero();
    const Vec upper = load(width + row) * splat(share);
    const Vec lower = load(width + row) - upper;
    store(low + row, load(low + row) + hn::IfThenZeroElse(is_zero, lower));
    store(width + row, IfThenElse(is_zero, lower, upper));
  }
}

Occurrences count_occurrences(const double* values, const double* chosen, std::size_t slot, std::size_t rows) {
  Vec all = zero();
  Vec when_chosen = zero();
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec occurs = hn::IfThenZeroElse(load(values + row) == zero(), splat(1));
    all = all + occurs;
    when_chosen = when_chosen + IfThenElseZero(load(chosen + row) == splat(static_cast<double>(slot)), occurs);
  }
  return {sum_lanes(when_chosen), sum_lanes(all - when_chosen)};
}

SlotCount count_slot(const Block& block, const double* offset, std::size_t slot, std::size_t situations) {
  Vec available = zero();
  Vec chosen = zero();
  Vec chosen_weight = zero();
  for (std::size_t row = 0; row < situations; row += lanes) {
    const Vec one = IfThenElseZero(hn::FirstN(tag, std::min(lanes, situations - row)), splat(1));
    const Mask is_chosen = load(block.chosen + row) == splat(static_cast<double>(slot));
    available = available + IfThenElseZero(is_open(offset, slot * block.rows + row), one);
    chosen = chosen + IfThenElseZero(is_chosen, one);
    chosen_weight = chosen_weight + IfThenElseZero(is_chosen, load(block.weight + row));
  }
  return {sum_lanes(available), sum_lanes(chosen), sum_lanes(chosen_weight)};
}

void add_rarity(const double* values, const double* chosen, std::size_t slot, Occurrences rarity, double* score,
                std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec term = IfThenElse(load(chosen + row) == splat(static_cast<double>(slot)), splat(rarity.chosen),
                                splat(rarity.rejected));
    store(score + row, load(score + row) + hn::IfThenZeroElse(load(values + row) == zero(), term));
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(gather_finite);
void gather_finite(const double* source, std::span<const std::uint32_t> rows, double* result) {
  HWY_DYNAMIC_DISPATCH(gather_finite)(source, rows, result);
}

HWY_EXPORT(classify);
Content classify(const double* values, std::size_t rows, bool known_finite) {
  return HWY_DYNAMIC_DISPATCH(classify)(values, rows, known_finite);
}

HWY_EXPORT(are_consecutive);
bool are_consecutive(std::span<const std::uint32_t> rows) { return HWY_DYNAMIC_DISPATCH(are_consecutive)(rows); }

HWY_EXPORT(mark_nonzero);
bool mark_nonzero(std::span<const double> values, std::uint64_t* marks) {
  return HWY_DYNAMIC_DISPATCH(mark_nonzero)(values, marks);
}

HWY_EXPORT(are_finite);
bool are_finite(const double* values, std::size_t rows) { return HWY_DYNAMIC_DISPATCH(are_finite)(values, rows); }

HWY_EXPORT(masked_product);
Content masked_product(std::span<const double* const> factors, const double* offset, double* result, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(masked_product)(factors, offset, result, rows);
}

HWY_EXPORT(narrow_by_pattern);
void narrow_by_pattern(const double* values, double share, double* low, double* width, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(narrow_by_pattern)(values, share, low, width, rows);
}

void sort_keys(std::span<std::uint64_t> keys) { hwy::Sorter()(keys.data(), keys.size(), hwy::SortAscending()); }

HWY_EXPORT(count_occurrences);
Occurrences count_occurrences(const double* values, const double* chosen, std::size_t slot, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(count_occurrences)(values, chosen, slot, rows);
}

HWY_EXPORT(count_slot);
SlotCount count_slot(const Block& block, const double* offset, std::size_t slot, std::size_t situations) {
  return HWY_DYNAMIC_DISPATCH(count_slot)(block, offset, slot, situations);
}

HWY_EXPORT(add_rarity);
void add_rarity(const double* values, const double* chosen, std::size_t slot, Occurrences rarity, double* score,
                std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_rarity)(values, chosen, slot, rarity, score, rows);
}

}  // namespace logsum::kernels
#endif
