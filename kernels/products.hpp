// Sums of products over the rows of a block.
#pragma once

#include "kernels/block.hpp"

namespace logsum::kernels {

/// `matrix` += Xᵀ diag(weight) X, where X is `columns`.
void add_cross_product(Columns columns, const double* weight, std::size_t rows, HalfMatrix& matrix);

/// `vector` += Xᵀ weight.
void add_dot_products(Columns columns, const double* weight, std::size_t rows, double* vector);

/// Adds to `vector` the weighted sum of squares of each of the block's columns.
void add_squares(const Block& block, double* vector);

double dot(const double* a, const double* b, std::size_t rows);

/// Evenly spaced columns.
struct Panel {
  const double* values;
  std::size_t columns;
  std::size_t stride;
};

/// `result` += `factor` AᵀB over the first `rows` rows, where `result` is column-major with `stride`.
void add_panel_product(Panel a, Panel b, std::size_t rows, double factor, double* result, std::size_t stride);

}  // namespace logsum::kernels
