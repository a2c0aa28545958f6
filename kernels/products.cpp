#include "kernels/products.hpp"

#include <array>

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
constexpr std::size_t strip_rows = 256;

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

/// Some rows of `Height` columns, times their weights. The first tile that it takes part in works them out as it goes,
/// which costs next to nothing, and leaves them in the first level of cache for the others.
template <std::size_t Height>
class Strip {
 public:
  Strip(Columns columns, const double* weight, std::size_t first_row, std::size_t rows, HalfMatrix& matrix)
      : columns_(columns.data()),
        weight_(weight + first_row),
        first_row_(first_row),
        rows_(rows),
        read_ahead_(matrix.read_ahead) {
    for (std::size_t i = 0; i < Height; ++i) targets_[i] = matrix.row(columns[i].coordinate);
  }

  /// Adds its products with `Width` plain columns. A tile on the diagonal does one triangle.
  template <std::size_t Width, bool First, bool Diagonal = false>
  HWY_INLINE void add_tile(const Column* right) {
    constexpr std::size_t count = Diagonal ? Height * (Height + 1) / 2 : Height * Width;
    const auto entry = [](std::size_t i, std::size_t j) { return (Diagonal ? i * (i + 1) / 2 : i * Width) + j; };
    const auto own = starts<Height>(columns_);
    const auto other = starts<Width>(right);
    const double* weight = weight_;
    const double* next = read_ahead_.take(rows_, weighted_);
    Vec sums[count];
    HWY_UNROLL(25)
    for (Vec& sum : sums) sum = zero();
    for (std::size_t row = 0, rows = rows_; row < rows; row += lanes) {
      prefetch(next + row);
      Vec left[Height];
      HWY_UNROLL(5)
      for (std::size_t i = 0; i < Height; ++i) {
        double* kept = weighted_ + row * Height + i * lanes;
        left[i] = First ? load(own[i] + row) * load(weight + row) : load(kept);
        if constexpr (First) store(kept, left[i]);
      }
      HWY_UNROLL(5)
      for (std::size_t j = 0; j < Width; ++j) {
        const Vec value = load((Diagonal ? own[j] : other[j]) + row);
        HWY_UNROLL(5)
        for (std::size_t i = Diagonal ? j : 0; i < Height; ++i)
          sums[entry(i, j)] = MulAdd(left[i], value, sums[entry(i, j)]);
      }
    }
    HWY_ALIGN double totals[round_up(count)];
    store_totals(sums, totals);
    HWY_UNROLL(5)
    for (std::size_t i = 0; i < Height; ++i) {
      double* target = targets_[i];
      HWY_UNROLL(5)
      for (std::size_t j = 0; j < (Diagonal ? i + 1 : Width); ++j)
        target[right[j].coordinate] += (Diagonal && i == j ? 0.5 : 1.0) * totals[entry(i, j)];
    }
  }

  /// With as many of `right` as the widest tile that fits holds. Returns the rest.
  template <bool First>
  HWY_INLINE Columns add_widest_tile(Columns right) {
    if (right.size() >= tile) return add_tile<tile, First>(right.data()), right.subspan(tile);
    if (right.size() >= 2) return add_tile<2, First>(right.data()), right.subspan(2);
    return add_tile<1, First>(right.data()), Columns();
  }

 private:
  template <std::size_t Count>
  HWY_INLINE std::array<const double*, Count> starts(const Column* columns) const {
    std::array<const double*, Count> values;
    for (std::size_t i = 0; i < Count; ++i) values[i] = columns[i].values + first_row_;
    return values;
  }

  HWY_ALIGN double weighted_[strip_rows * Height];
  const Column* columns_;
  const double* weight_;
  std::size_t first_row_;
  std::size_t rows_;
  ReadAhead& read_ahead_;
  double* targets_[Height];
};

/// Multiplies the first `Height` columns of `left` with `right` and, if `with_itself`, with themselves.
template <std::size_t Height>
void add_strip(Columns left, Columns right, bool with_itself, const double* weight, std::size_t first_row,
               std::size_t rows, HalfMatrix& matrix) {
  if constexpr (Height > 1) {
    if (left.size() < Height) return add_strip<Height - 1>(left, right, with_itself, weight, first_row, rows, matrix);
  }
  Strip<Height> strip(left, weight, first_row, std::min(strip_rows, rows - first_row), matrix);
  if (with_itself) {
    strip.template add_tile<Height, true, true>(left.data());
  } else {
    right = strip.template add_widest_tile<true>(right);
  }
  while (!right.empty()) right = strip.template add_widest_tile<false>(right);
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
    for (std::size_t first = 0; first < columns.size(); first += tile)
      add_strip<tile>(columns.subspan(first), columns.first(first), true, weight, first_row, rows, matrix);
  }
}

void add_mixed_product(Columns left, Columns right, const double* weight, std::size_t rows, HalfMatrix& matrix) {
  for (std::size_t first_row = 0; first_row < rows; first_row += strip_rows) {
    for (std::size_t first = 0; first < left.size(); first += tile)
      add_strip<tile>(left.subspan(first), right, false, weight, first_row, rows, matrix);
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
          sum = add_unfused(sum, load(values + row) * load(values + row) * load(block.weight + row));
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

HWY_EXPORT(add_mixed_product);
void add_cross_product(Columns left, Columns right, const double* weight, std::size_t rows, HalfMatrix& matrix) {
  HWY_DYNAMIC_DISPATCH(add_mixed_product)(left, right, weight, rows, matrix);
}

double dot(const double* a, const double* b, std::size_t rows) {
  const Column column{a, 0};
  double sum = 0;
  add_dot_products({&column, 1}, b, rows, &sum);
  return sum;
}

}  // namespace logsum::kernels
#endif
