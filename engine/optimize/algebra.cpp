#include "engine/optimize/algebra.hpp"

#include <Eigen/Eigenvalues>

#include "kernels/dense.hpp"

namespace logsum::optimize {
namespace {

using View = Eigen::Map<Matrix, Eigen::Unaligned, Eigen::OuterStride<>>;

/// Zeroed storage for the kernels, with each column on cache lines of its own.
struct Padded {
  Padded(Index row_count, Index column_count)
      : rows(row_count),
        columns(column_count),
        stride(kernels::dense_stride(row_count)),
        values(stride * column_count) {
    std::fill(values.begin(), values.end(), 0.0);
  }
  explicit Padded(const Matrix& matrix) : Padded(matrix.rows(), matrix.cols()) { view() = matrix; }

  [[nodiscard]] View view() const {
    return {values.data(), rows, columns, Eigen::OuterStride<>(static_cast<Index>(stride))};
  }
  [[nodiscard]] kernels::Dense dense() const {
    return {values.data(), static_cast<std::size_t>(rows), static_cast<std::size_t>(columns)};
  }

  Index rows;
  Index columns;
  std::size_t stride;
  kernels::Buffer<double> values;
};

}  // namespace

std::optional<Cholesky> Cholesky::of(const Matrix& matrix, double shift) {
  Padded work(matrix);
  work.view().diagonal().array() += shift;
  if (!kernels::factor_cholesky(work.dense())) return std::nullopt;
  Cholesky factor;
  factor.size_ = matrix.rows();
  factor.upper_ = std::make_shared<kernels::Buffer<double>>(std::move(work.values));
  return factor;
}

Vector Cholesky::solve(const Vector& b) const {
  const View upper(upper_->data(), size_, size_,
                   Eigen::OuterStride<>(static_cast<Index>(kernels::dense_stride(size_))));
  Vector x = b;
  for (Index i = 0; i < size_; ++i) x[i] = (x[i] - upper.col(i).head(i).dot(x.head(i))) / upper(i, i);
  for (Index i = size_; i-- > 0;) x.head(i) -= (x[i] /= upper(i, i)) * upper.col(i).head(i);
  return x;
}

Matrix Cholesky::inverse() const {
  const auto size = static_cast<std::size_t>(size_);
  const Padded half(size_, size_);
  half.view().setIdentity();
  kernels::solve_transposed({upper_->data(), size, size}, half.dense());
  const Padded result(size_, size_);
  kernels::multiply_transposed(half.dense(), half.dense(), result.dense());
  return result.view();
}

Spectrum spectrum(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Matrix transposed_product(const Matrix& a, const Matrix& b) {
  const Padded result(a.cols(), b.cols());
  kernels::multiply_transposed(Padded(a).dense(), Padded(b).dense(), result.dense());
  return result.view();
}

Matrix scaled_part(const Matrix& matrix, const Indices& indices, const Vector& unit) {
  const Vector inverse = unit(indices).cwiseInverse();
  Matrix part(inverse.size(), inverse.size());
  for (Index j = 0; j < part.cols(); ++j) {
    const double* column = matrix.col(indices[j]).data();
    for (Index i = 0; i < part.rows(); ++i) part(i, j) = column[indices[i]] * inverse[i] * inverse[j];
  }
  return part;
}

}  // namespace logsum::optimize
