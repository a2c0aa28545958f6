#include "kernels/dense.hpp"

#include <cmath>
#include <vector>

#include "kernels/parallel.hpp"
#include "kernels/products.hpp"

namespace logsum::kernels {
namespace {

constexpr std::size_t band = line_lanes;  // Rows that are finished together.
constexpr std::size_t strip = 64;         // Columns in a task.
constexpr std::size_t least_parallel_size = 256;

template <class Work>
void for_each_strip(std::size_t first, Dense matrix, const Work& work) {
  if (matrix.rows < least_parallel_size) return work(first, matrix.columns);
  for_each_chunk(matrix.columns - first, strip,
                 [&](std::size_t begin, std::size_t end) { work(first + begin, first + end); });
}

Panel panel(Dense matrix, std::size_t begin, std::size_t end) {
  return {matrix.column(begin), end - begin, dense_stride(matrix.rows)};
}

/// Takes from the band of rows at `top`, in some columns of `right`, what the finished rows above contribute.
void eliminate(Dense upper, Dense right, std::size_t top, std::size_t begin, std::size_t end) {
  add_panel_product(panel(upper, top, std::min(top + band, upper.columns)), panel(right, begin, end), top, -1,
                    right.column(begin) + top, dense_stride(right.rows));
}

/// Forward substitution within the band, for its first `count` rows.
void substitute(Dense upper, Dense right, std::size_t top, std::size_t count, std::size_t begin, std::size_t end) {
  for (std::size_t i = 0; i < count; ++i) {
    const double* factor = upper.column(top + i) + top;
    const double inverse = 1 / factor[i];
    for (std::size_t column = begin; column < end; ++column) {
      double* x = right.column(column) + top;
      double value = x[i];
      for (std::size_t k = 0; k < i; ++k) value -= factor[k] * x[k];
      x[i] = value * inverse;
    }
  }
}

void solve_rows(Dense upper, Dense right, std::size_t first_row, std::size_t end_row, std::size_t begin,
                std::size_t end) {
  for (std::size_t top = first_row; top < end_row && begin < end; top += band) {
    eliminate(upper, right, top, begin, end);
    substitute(upper, right, top, std::min(band, end_row - top), begin, end);
  }
}

/// The square on the diagonal from `first` to `end`, given the rows above it.
bool factor_square(Dense matrix, std::size_t first, std::size_t end) {
  for (std::size_t top = first; top < end; top += band) {
    const std::size_t bottom = std::min(top + band, end);
    eliminate(matrix, matrix, top, top, bottom);
    for (std::size_t column = top; column < bottom; ++column) {
      substitute(matrix, matrix, top, column - top, column, column + 1);
      double* x = matrix.column(column);
      for (std::size_t k = top; k < column; ++k) x[column] -= x[k] * x[k];
      if (!(x[column] > 0)) return false;
      x[column] = std::sqrt(x[column]);
    }
    solve_rows(matrix, matrix, top, bottom, bottom, end);
  }
  return true;
}

}  // namespace

bool factor_cholesky(Dense matrix) {
  for (std::size_t first = 0; first < matrix.rows; first += strip) {
    const std::size_t last = std::min(first + strip, matrix.rows);
    if (!factor_square(matrix, first, last)) return false;
    for_each_strip(last, matrix,
                   [&](std::size_t begin, std::size_t end) { solve_rows(matrix, matrix, first, last, begin, end); });
  }
  return true;
}

void solve_transposed(Dense upper, Dense right) {
  for_each_strip(0, right,
                 [&](std::size_t begin, std::size_t end) { solve_rows(upper, right, 0, upper.rows, begin, end); });
}

void multiply_transposed(Dense a, Dense b, Dense result) {
  for_each_strip(0, result, [&](std::size_t begin, std::size_t end) {
    add_panel_product(panel(a, 0, a.columns), panel(b, begin, end), round_up(a.rows), 1, result.column(begin),
                      dense_stride(result.rows));
  });
}

}  // namespace logsum::kernels
