#include "kernels/dense.hpp"

#include <cmath>

#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dense.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

// A tile of the result stays in registers: 24 × 8 with AVX-512, and 8 rows by a vector's width without.
constexpr std::size_t tile_bands = lanes == line_lanes ? 3 : 1;
constexpr std::size_t tile_columns = lanes;

template <std::size_t Bands>
HWY_INLINE void subtract_tile(Banded a, Banded b, Banded result, std::size_t row, std::size_t column, std::size_t first,
                              std::size_t end) {
  constexpr std::size_t height = Bands * line_lanes / lanes;
  const auto place = [row](Banded matrix, std::size_t i, std::size_t k) {
    return matrix.line(row + i * lanes / line_lanes * line_lanes, k) + i * lanes % line_lanes;
  };
  Vec sums[height * tile_columns];
  HWY_UNROLL(24)
  for (std::size_t at = 0; at < height * tile_columns; ++at)
    sums[at] = load(place(result, at % height, column + at / height));
  for (std::size_t k = first; k < end; ++k) {
    const double* factors = b.line(column / line_lanes * line_lanes, k) + column % line_lanes;
    HWY_UNROLL(24)
    for (std::size_t at = 0; at < height * tile_columns; ++at)
      sums[at] = hn::NegMulAdd(load(place(a, at % height, k)), splat(factors[at / height]), sums[at]);
  }
  HWY_UNROLL(24)
  for (std::size_t at = 0; at < height * tile_columns; ++at)
    store(place(result, at % height, column + at / height), sums[at]);
}

}  // namespace

/// Takes the terms from `first` to `end` of ABᵀ from some rows of the `line_lanes` columns at `column`.
void subtract_terms(Banded a, Banded b, Banded result, std::size_t row, std::size_t end_row, std::size_t column,
                    std::size_t first, std::size_t end) {
  for (std::size_t part = column; part < column + line_lanes; part += tile_columns) {
    std::size_t top = row;
    for (; top + tile_bands * line_lanes <= end_row; top += tile_bands * line_lanes)
      subtract_tile<tile_bands>(a, b, result, top, part, first, end);
    for (; top < end_row; top += line_lanes) subtract_tile<1>(a, b, result, top, part, first, end);
  }
}

/// Multiplies the same cells of `right` by the transposed inverse of the factor's square at `column`.
void substitute(Banded factor, Banded right, std::size_t row, std::size_t end_row, std::size_t column) {
  const double* square = factor.line(column, column);
  for (; row < end_row; row += line_lanes) {
    for (std::size_t lane = 0; lane < line_lanes; lane += lanes) {
      double* cells = right.line(row, column) + lane;
      Vec solved[line_lanes];
      HWY_UNROLL(8)
      for (std::size_t j = 0; j < line_lanes; ++j) {
        Vec value = load(cells + j * line_lanes);
        HWY_UNROLL(8)
        for (std::size_t k = 0; k < j; ++k) value = hn::NegMulAdd(solved[k], splat(square[k * line_lanes + j]), value);
        solved[j] = value * splat(square[j * line_lanes + j]);
        store(cells + j * line_lanes, solved[j]);
      }
    }
  }
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {
namespace {

HWY_EXPORT(subtract_terms);
HWY_EXPORT(substitute);

constexpr std::size_t task_rows = 24;
constexpr std::size_t depth = 120;  // Terms at a time, which keeps a task's rows of A in the first level of cache.

template <class Work>
void for_each_task(std::size_t first, std::size_t end, const Work& work) {
  for_each_strip(end - first, task_rows,
                 [&](std::size_t begin, std::size_t stop) { work(first + begin, first + stop); });
}

/// Takes the terms from `first` to `end` of ABᵀ from some rows of the result, in the columns from `column` on.
void subtract_rows(Banded a, Banded b, Shape shape, Banded result, std::size_t row, std::size_t end_row,
                   std::size_t column, std::size_t first, std::size_t end) {
  const bool is_general = shape == Shape::general;
  const auto subtract = HWY_DYNAMIC_DISPATCH(subtract_terms);
  for (; first < end; first += depth) {
    for (std::size_t next = column; next < (is_general ? result.columns : end_row); next += line_lanes)
      subtract(a, b, result, is_general ? row : std::max(row, next), end_row, next, first,
               std::min(end, first + depth));
  }
}

/// Finishes the `line_lanes` columns at `column` of some rows of XL⁻ᵀ, which already have the terms before `first`.
void solve_columns(Banded factor, Banded right, std::size_t row, std::size_t end_row, std::size_t column,
                   std::size_t first) {
  HWY_DYNAMIC_DISPATCH(subtract_terms)(right, factor, right, row, end_row, column, first, column);
  HWY_DYNAMIC_DISPATCH(substitute)(factor, right, row, end_row, column);
}

/// Of `line_lanes` rows and columns.
bool factor_square(double* square) {
  for (std::size_t j = 0; j < line_lanes; ++j) {
    double* column = square + j * line_lanes;
    if (!(column[j] > 0)) return false;
    column[j] = 1 / std::sqrt(column[j]);
    for (std::size_t i = j + 1; i < line_lanes; ++i) column[i] *= column[j];
    for (std::size_t k = j + 1; k < line_lanes; ++k) {
      for (std::size_t i = k; i < line_lanes; ++i) square[k * line_lanes + i] -= column[i] * column[k];
    }
  }
  return true;
}

}  // namespace

bool factor_cholesky(Banded matrix) {
  for (std::size_t first = 0; first < matrix.rows; first += depth) {
    const std::size_t end = std::min(first + depth, matrix.rows);
    for (std::size_t column = first; column < end; column += line_lanes) {
      HWY_DYNAMIC_DISPATCH(subtract_terms)(matrix, matrix, matrix, column, end, column, first, column);
      if (!factor_square(matrix.line(column, column))) return false;
      HWY_DYNAMIC_DISPATCH(substitute)(matrix, matrix, column + line_lanes, end, column);
    }
    for_each_task(end, matrix.rows, [&](std::size_t row, std::size_t end_row) {
      for (std::size_t column = first; column < end; column += line_lanes)
        solve_columns(matrix, matrix, row, end_row, column, first);
    });
    for_each_task(end, matrix.rows, [&](std::size_t row, std::size_t end_row) {
      subtract_rows(matrix, matrix, Shape::symmetric, matrix, row, end_row, end, first, end);
    });
  }
  return true;
}

void invert_transposed(Banded factor, Banded identity) {
  for_each_task(0, factor.rows, [&](std::size_t row, std::size_t end_row) {
    for (std::size_t column = row; column < factor.columns; column += line_lanes)
      solve_columns(factor, identity, row, end_row, column, row);
  });
}

void subtract_product(Banded a, Banded b, Shape shape, Banded result) {
  for_each_task(0, result.rows, [&](std::size_t row, std::size_t end_row) {
    subtract_rows(a, b, shape, result, row, end_row, 0, shape == Shape::symmetric_of_upper ? row : 0, a.columns);
  });
}

}  // namespace logsum::kernels
#endif
