#include "kernels/products.hpp"

#include "kernels/ragged.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/products.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

// A tile of the result stays in registers while the rows stream past: 5 × 5 with 32 registers, 3 × 3 with 16.
constexpr std::size_t tile = HWY_ARCH_X86 && lanes < 8 ? 3 : 5;
constexpr std::size_t strip_rows = 512;

/// Lane i of the result is the sum of the lanes of `sums[First + i]`. Adding neighbours while transposing takes a
/// third of the instructions of summing each vector alone.
template <std::size_t First, std::size_t Width, std::size_t Count>
HWY_INLINE Vec transpose_and_sum(const Vec (&sums)[Count]) {
  if constexpr (First >= Count) {
    return zero();
  } else if constexpr (Width == 1) {
    return sums[First];
  } else {
#if HWY_TARGET != HWY_SCALAR
    const Vec low = transpose_and_sum<First, Width / 2>(sums);
    const Vec high = transpose_and_sum<First + Width / 2, Width / 2>(sums);
    return hn::ConcatEven(tag, high, low) + hn::ConcatOdd(tag, high, low);
#endif
  }
}

template <std::size_t First = 0, std::size_t Count>
HWY_INLINE void store_totals(const Vec (&sums)[Count], double* totals) {
  store(totals + First, transpose_and_sum<First, lanes>(sums));
  if constexpr (First + lanes < Count) store_totals<First + lanes>(sums, totals);
}

/// Adds the products of `Height` weighted columns with `Width` plain ones. A tile on the diagonal does one triangle.
template <std::size_t Height, std::size_t Width, bool Diagonal>
HWY_INLINE void add_tile(const double* weighted, const Column* right, std::size_t first_row, std::size_t rows,
                         double* const* targets, ReadAhead& ahead, bool is_narrow) {
  constexpr std::size_t count = Diagonal ? Height * (Height + 1) / 2 : Height * Width;
  const auto entry = [](std::size_t i, std::size_t j) { return (Diagonal ? i * (i + 1) / 2 : i * Width) + j; };
  Vec sums[count];
  HWY_UNROLL(25)
  for (Vec& sum : sums) sum = zero();
  const double* first = ahead.take(rows, weighted);
  const double* second = is_narrow ? ahead.take(rows, weighted) : first;
  for (std::size_t row = 0; row < rows; row += lanes) {
    prefetch(first + row);
    prefetch(second + row);
    HWY_UNROLL(5)
    for (std::size_t j = 0; j < Width; ++j) {
      const Vec value = load(right[j].values + first_row + row);
      HWY_UNROLL(5)
      for (std::size_t i = Diagonal ? j : 0; i < Height; ++i) {
        sums[entry(i, j)] = MulAdd(load(weighted + row * Height + i * lanes), value, sums[entry(i, j)]);
      }
    }
  }
  HWY_ALIGN double totals[round_up(count)];
  store_totals(sums, totals);
  HWY_UNROLL(5)
  for (std::size_t j = 0; j < Width; ++j) {
    const std::size_t coordinate = right[j].coordinate;
    HWY_UNROLL(5)
    for (std::size_t i = Diagonal ? j : 0; i < Height; ++i) {
      targets[i][coordinate] += (Diagonal && i == j ? 0.5 : 1.0) * totals[entry(i, j)];
    }
  }
}

/// Weights `Height` columns from `first` on, and multiplies them with themselves and with all the columns before.
template <std::size_t Height>
void add_strip(Columns columns, std::size_t first, const double* weight, std::size_t first_row, std::size_t rows,
               HalfMatrix& matrix) {
  if constexpr (Height > 1) {
    if (columns.size() - first < Height) return add_strip<Height - 1>(columns, first, weight, first_row, rows, matrix);
  }
  HWY_ALIGN double weighted[strip_rows * Height];
  double* targets[Height];
  for (std::size_t i = 0; i < Height; ++i) {
    targets[i] = matrix.row(columns[first + i].coordinate);
    const double* values = columns[first + i].values + first_row;
    for (std::size_t row = 0; row < rows; row += lanes) {
      store(weighted + row * Height + i * lanes, load(values + row) * load(weight + first_row + row));
    }
  }
  const bool is_narrow = columns.size() < 30;
  for (std::size_t j = 0; j < first; j += tile) {
    add_tile<Height, tile, false>(weighted, &columns[j], first_row, rows, targets, matrix.read_ahead, is_narrow);
  }
  add_tile<Height, Height, true>(weighted, &columns[first], first_row, rows, targets, matrix.read_ahead, is_narrow);
}

/// Multiplies `Height` columns of B from `first` on with all of A.
template <std::size_t Height>
void add_panel_strip(Panel a, Panel b, std::size_t first, std::size_t first_row, std::size_t rows, double factor,
                     double* result, std::size_t stride) {
  if constexpr (Height > 1) {
    if (b.columns - first < Height)
      return add_panel_strip<Height - 1>(a, b, first, first_row, rows, factor, result, stride);
  }
  HWY_ALIGN double scaled[strip_rows * Height];
  double* targets[Height];
  for (std::size_t i = 0; i < Height; ++i) {
    targets[i] = result + (first + i) * stride;
    const double* values = b.values + (first + i) * b.stride + first_row;
    for (std::size_t row = 0; row < rows; row += lanes)
      store(scaled + row * Height + i * lanes, load(values + row) * splat(factor));
  }
  Column columns[tile];
  ReadAhead nothing;
  std::size_t j = 0;
  for (; j + tile <= a.columns; j += tile) {
    for (std::size_t k = 0; k < tile; ++k) columns[k] = {a.values + (j + k) * a.stride, j + k};
    add_tile<Height, tile, false>(scaled, columns, first_row, rows, targets, nothing, false);
  }
  for (; j < a.columns; ++j) {
    columns[0] = {a.values + j * a.stride, j};
    add_tile<Height, 1, false>(scaled, columns, first_row, rows, targets, nothing, false);
  }
}

template <std::size_t Width>
HWY_INLINE void add_dots(Columns columns, const double* weight, std::size_t rows, double* vector) {
  for (; columns.size() >= Width; columns = columns.subspan(Width)) {
    Vec sums[Width];
    for (Vec& sum : sums) sum = zero();
    for (std::size_t row = 0; row < rows; row += lanes) {
      HWY_UNROLL(8)
      for (std::size_t j = 0; j < Width; ++j)
        sums[j] = MulAdd(load(columns[j].values + row), load(weight + row), sums[j]);
    }
    HWY_ALIGN double totals[line_lanes];
    store_totals(sums, totals);
    for (std::size_t j = 0; j < Width; ++j) vector[columns[j].coordinate] += totals[j];
  }
  if constexpr (Width > 1) add_dots<Width / 2>(columns, weight, rows, vector);
}

}  // namespace

void add_cross_product(Columns columns, const double* weight, std::size_t rows, HalfMatrix& matrix) {
  for (std::size_t first_row = 0; first_row < rows; first_row += strip_rows) {
    for (std::size_t first = 0; first < columns.size(); first += tile) {
      add_strip<tile>(columns, first, weight, first_row, std::min(strip_rows, rows - first_row), matrix);
    }
  }
}

void add_panel_product(Panel a, Panel b, std::size_t rows, double factor, double* result, std::size_t stride) {
  constexpr std::size_t cached_columns = 64;
  for (std::size_t first_row = 0; first_row < rows; first_row += strip_rows) {
    for (std::size_t j = 0; j < a.columns; j += cached_columns) {
      const Panel part{a.values + j * a.stride, std::min(cached_columns, a.columns - j), a.stride};
      for (std::size_t first = 0; first < b.columns; first += tile) {
        add_panel_strip<tile>(part, b, first, first_row, std::min(strip_rows, rows - first_row), factor, result + j,
                              stride);
      }
    }
  }
}

void add_dot_products(Columns columns, const double* weight, std::size_t rows, double* vector) {
  add_dots<8>(columns, weight, rows, vector);
}

void add_squares(const Block& block, double* vector) {
  for (const Group& group : block.groups) {
    for (const Column& column : group.columns) {
      Vec sum = zero();
      for (const double* values = column.values; values < column.values + group.slots * block.rows;
           values += block.rows) {
        for (std::size_t row = 0; row < block.rows; row += lanes)
          sum = sum + hn::Abs(load(values + row) * load(values + row) * load(block.weight + row));
      }
      vector[column.coordinate] += sum_lanes(sum);
    }
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(add_cross_product);
void add_cross_product(Columns columns, const double* weight, std::size_t rows, HalfMatrix& matrix) {
  HWY_DYNAMIC_DISPATCH(add_cross_product)(columns, weight, rows, matrix);
}

HWY_EXPORT(add_dot_products);
void add_dot_products(Columns columns, const double* weight, std::size_t rows, double* vector) {
  HWY_DYNAMIC_DISPATCH(add_dot_products)(columns, weight, rows, vector);
}

HWY_EXPORT(add_squares);
void add_squares(const Block& block, double* vector) {
  if (block.is_ragged()) return add_ragged_squares(block, vector);
  HWY_DYNAMIC_DISPATCH(add_squares)(block, vector);
}

HWY_EXPORT(add_panel_product);
void add_panel_product(Panel a, Panel b, std::size_t rows, double factor, double* result, std::size_t stride) {
  HWY_DYNAMIC_DISPATCH(add_panel_product)(a, b, rows, factor, result, stride);
}

double dot(const double* a, const double* b, std::size_t rows) {
  const Column column{a, 0};
  double sum = 0;
  add_dot_products({&column, 1}, b, rows, &sum);
  return sum;
}

}  // namespace logsum::kernels
#endif
