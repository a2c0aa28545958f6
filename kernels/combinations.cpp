#include "kernels/combinations.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/combinations.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

/// Combines `Width` vectors of rows at a time from `row` on, and hands the rest to a narrower version.
template <std::size_t Width>
HWY_INLINE void combine_from(std::size_t row, Columns columns, const double* coefficients, const double* base,
                             double* result, std::size_t rows) {
  for (; row + Width * lanes <= rows; row += Width * lanes) {
    Vec sums[Width];
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < Width; ++i) sums[i] = base != nullptr ? load(base + row + i * lanes) : zero();
    for (const Column& column : columns) {
      const Vec coefficient = splat(coefficients[column.coordinate]);
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < Width; ++i)
        sums[i] = MulAdd(coefficient, load(column.values + row + i * lanes), sums[i]);
    }
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < Width; ++i) store(result + row + i * lanes, sums[i]);
  }
  if constexpr (Width > 1) combine_from<Width / 2>(row, columns, coefficients, base, result, rows);
}

/// The product of matrices that `add_combinations` is.
struct Combinations {
  const double* columns;
  std::size_t count;
  const double* factors;
  std::size_t sums;
  double* result;
  std::size_t rows;

  /// `Height` sums by `Width` vectors of rows stay in registers. The sums that are left go to a lower tile.
  template <std::size_t Width, std::size_t Height>
  HWY_INLINE void add_tiles(std::size_t row, std::size_t sum) const {
    for (; sum + Height <= sums; sum += Height) {
      Vec tile[Height * Width];
      const auto place = [&](std::size_t k) { return result + (sum + k / Width) * rows + row + k % Width * lanes; };
      HWY_UNROLL(20)
      for (std::size_t k = 0; k < Height * Width; ++k) tile[k] = load(place(k));
      for (std::size_t column = 0; column < count; ++column) {
        HWY_UNROLL(20)
        for (std::size_t k = 0; k < Height * Width; ++k) {
          const Vec value = load(columns + column * rows + row + k % Width * lanes);
          tile[k] = MulAdd(splat(factors[column * sums + sum + k / Width]), value, tile[k]);
        }
      }
      HWY_UNROLL(20)
      for (std::size_t k = 0; k < Height * Width; ++k) store(place(k), tile[k]);
    }
    if constexpr (Height > 1) add_tiles<Width, Height / 2>(row, sum);
  }
};

/// Adds the sum over slots of factor times value, likewise `Width` vectors at a time.
template <std::size_t Width>
HWY_INLINE void add_over_slots(std::size_t row, const double* factor, const double* values, std::size_t slots,
                               std::size_t rows, ColumnSum::Target target) {
  for (; row + Width * lanes <= rows; row += Width * lanes) {
    Vec sums[Width];
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < Width; ++i) sums[i] = target.is_new ? zero() : load(target.values + row + i * lanes);
    for (std::size_t cell = row; cell < slots * rows; cell += rows) {
      HWY_UNROLL(4)
      for (std::size_t i = 0; i < Width; ++i)
        sums[i] = MulAdd(load(factor + cell + i * lanes), load(values + cell + i * lanes), sums[i]);
    }
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < Width; ++i) store(target.values + row + i * lanes, sums[i]);
  }
  if constexpr (Width > 1) add_over_slots<Width / 2>(row, factor, values, slots, rows, target);
}

}  // namespace

void combine(Columns columns, const double* coefficients, const double* base, double* result, std::size_t rows) {
  combine_from<8>(0, columns, coefficients, base, result, rows);
}

double* multiply(const double* a, const double* b, std::size_t rows, Arena& arena) {
  return map(
      arena, rows, [](Vec x, Vec y) HWY_ATTR { return x * y; }, a, b);
}

void add_weighted(ColumnSum& sum, Columns columns, const double* factor, std::size_t slots, std::size_t rows) {
  for (const Column& column : columns)
    add_over_slots<4>(0, factor, column.values, slots, rows, sum.target(column.coordinate));
}

void add_scaled(ColumnSum& sum, Columns columns, double factor, std::size_t rows) {
  for (const Column& column : columns) {
    const auto [sums, is_new] = sum.target(column.coordinate);
    const double* values = column.values;
    for (std::size_t row = 0; row < rows; row += lanes)
      store(sums + row, MulAdd(splat(factor), load(values + row), is_new ? zero() : load(sums + row)));
  }
}

void add_unaligned(double* sum, const double* values, double factor, std::size_t rows) {
  std::size_t row = 0;
  for (; row + lanes <= rows; row += lanes)
    hn::StoreU(MulAdd(splat(factor), load(values + row), load(sum + row)), tag, sum + row);
  for (; row < rows; ++row) sum[row] += factor * values[row];
}

void subtract_product(double from, const double* a, const double* b, double* result, std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes)
    store(result + row, hn::NegMulAdd(load(a + row), load(b + row), splat(from)));
}

void scale_and_subtract(double* values, const double* factor, const double* a, const double* b, std::size_t rows) {
  for (std::size_t row = 0; row < rows; row += lanes) {
    const Vec scaled = load(values + row) * load(factor + row);
    store(values + row, a != nullptr ? hn::NegMulAdd(load(a + row), load(b + row), scaled) : scaled);
  }
}

void add_combinations(const double* columns, std::size_t count, const double* factors, std::size_t sums, double* result,
                      std::size_t rows) {
  constexpr std::size_t width = HWY_ARCH_X86 && lanes < 8 ? 2 : 4;  // For 16 registers or 32.
  const Combinations all{columns, count, factors, sums, result, rows};
  std::size_t row = 0;
  for (; row + width * lanes <= rows; row += width * lanes) all.add_tiles<width, 5>(row, 0);
  for (; row < rows; row += lanes) all.add_tiles<1, 5>(row, 0);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(combine);
void combine(Columns columns, const double* coefficients, const double* base, double* result, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(combine)(columns, coefficients, base, result, rows);
}

HWY_EXPORT(multiply);
double* multiply(const double* a, const double* b, std::size_t rows, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(multiply)(a, b, rows, arena);
}

ColumnSum::ColumnSum(std::size_t coordinates, std::size_t capacity, std::size_t rows, Arena& arena)
    : rows_(rows),
      positions_(arena.filled<std::uint32_t>(coordinates, 0)),
      columns_(arena.allocate<Column>(std::min(coordinates, capacity))),
      values_(arena.allocate(std::min(coordinates, capacity) * rows)) {}

HWY_EXPORT(add_weighted);
void ColumnSum::add(Columns columns, const double* factor, std::size_t slots) {
  HWY_DYNAMIC_DISPATCH(add_weighted)(*this, columns, factor, slots, rows_);
}

void ColumnSum::add(const Block& block, const double* factor) {
  for (const Group& group : block.groups) add(group.columns, factor + group.first_slot * rows_, group.slots);
}

HWY_EXPORT(add_scaled);
void ColumnSum::add_scaled(Columns columns, double factor) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(*this, columns, factor, rows_);
}

HWY_EXPORT(add_unaligned);
void add_unaligned(double* sum, const double* values, double factor, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_unaligned)(sum, values, factor, rows);
}

HWY_EXPORT(subtract_product);
void subtract_product(double from, const double* a, const double* b, double* result, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(subtract_product)(from, a, b, result, rows);
}

HWY_EXPORT(scale_and_subtract);
void scale_and_subtract(double* values, const double* factor, const double* a, const double* b, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(scale_and_subtract)(values, factor, a, b, rows);
}

HWY_EXPORT(add_combinations);
void add_combinations(const double* columns, std::size_t count, const double* factors, std::size_t sums, double* result,
                      std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(add_combinations)(columns, count, factors, sums, result, rows);
}

}  // namespace logsum::kernels
#endif
