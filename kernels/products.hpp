// Sums of products over the rows of a block.
#pragma once

#include "kernels/block.hpp"

namespace logsum::kernels {

/// `matrix` += Xᵀ diag(weight) X, where X is `columns`.
void add_cross_product(Columns columns, const double* weight, std::size_t rows, HalfMatrix& matrix);

/// `matrix` += Xᵀ diag(weight) Y and its transpose, where X is `left` and Y is `right`.
void add_cross_product(Columns left, Columns right, const double* weight, std::size_t rows, HalfMatrix& matrix);

/// `vector` += Xᵀ weight.
void add_dot_products(Columns columns, const double* weight, std::size_t rows, double* vector);

/// Adds to `vector` the weighted sum of squares of each of the block's columns.
void add_squares(const Block& block, double* vector);

double dot(const double* a, const double* b, std::size_t rows);

}  // namespace logsum::kernels
