#include "engine/optimize/algebra.hpp"

#include <Eigen/Eigenvalues>

#include "engine/optimize/arrow.hpp"
#include "engine/support/hash.hpp"
#include "kernels/dense.hpp"
#include "kernels/parallel.hpp"

namespace logsum::optimize {
namespace {

using kernels::Shape;

constexpr Index band = kernels::line_lanes;

Index padded(Index size) { return static_cast<Index>(kernels::round_up(static_cast<std::size_t>(size))); }

/// Calls `work(first, count)` for each `band` of `size` rows or columns.
template <class Work>
void for_each_band(Index size, const Work& work) {
  kernels::for_each_strip(static_cast<std::size_t>(size), 4 * band, [&](std::size_t begin, std::size_t end) {
    for (auto first = static_cast<Index>(begin); first < static_cast<Index>(end); first += band)
      work(first, std::min(band, size - first));
  });
}

/// `to` = `from`, with the speed of fixed sizes for all but the last blocks of a matrix.
template <class To, class From>
void copy_block(To&& to, const From& from) {
  if (to.rows() == band && to.cols() == band) {
    to.template topLeftCorner<band, band>() = from.template topLeftCorner<band, band>();
  } else {
    to = from;
  }
}

}  // namespace

/// A matrix as the kernels want it, padded with zeros.
class Bands {
 public:
  /// `fill(first row, rows, band)` fills in a band that starts as zeros. With `Shape::symmetric` bands end at the
  /// diagonal.
  template <class Fill>
  Bands(Index rows, Index columns, Shape shape, const Fill& fill)
      : rows_(rows), columns_(padded(columns)), values_(static_cast<std::size_t>(padded(rows) * columns_)) {
    for_each_band(rows, [&](Index first, Index count) {
      fill(first, count, at(first, shape == Shape::general ? columns_ : first + band).setZero());
    });
  }

  Bands(Index size, Shape shape) : Bands(size, size, shape, [](Index, Index, const View&) {}) {}

  Bands(const Matrix& matrix, Shape shape)
      : Bands(matrix.rows(), matrix.cols(), shape, [&](Index first, Index count, View view) {
          for (Index column = 0; column < std::min(view.cols(), matrix.cols()); column += band) {
            const Index width = std::min(band, matrix.cols() - column);
            copy_block(view.block(0, column, count, width), matrix.block(first, column, count, width));
          }
        }) {}

  using View = Eigen::Map<Eigen::Matrix<double, band, Eigen::Dynamic>, Eigen::Aligned64>;

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] View at(Index first_row, Index columns) const {
    return {values_.data() + first_row * columns_, band, columns};
  }
  [[nodiscard]] double& diagonal(Index index) const { return at(index / band * band, columns_)(index % band, index); }
  [[nodiscard]] kernels::Banded banded() const {
    return {values_.data(), static_cast<std::size_t>(padded(rows_)), static_cast<std::size_t>(columns_)};
  }

  /// The symmetric matrix that has `factor` times this lower triangle.
  [[nodiscard]] Matrix mirrored(double factor) const {
    Matrix matrix = make_square(rows_);
    for_each_band(rows_, [&](Index first, Index count) {
      const View view = at(first, columns_);
      for (Index column = 0; column < first; column += band) {
        copy_block(matrix.block(first, column, count, band), factor * view.block(0, column, count, band));
        copy_block(matrix.block(column, first, band, count), factor * view.block(0, column, count, band).transpose());
      }
      for (Index j = 0; j < count; ++j) {
        for (Index i = j; i < count; ++i)
          matrix(first + i, first + j) = matrix(first + j, first + i) = factor * view(i, first + j);
      }
    });
    return matrix;
  }

 private:
  Index rows_;
  Index columns_;
  kernels::Buffer<double> values_;
};

namespace {

/// `factor` ABᵀ, which must be symmetric.
Matrix symmetric_product(const Bands& a, const Bands& b, Shape shape, double factor = 1) {
  const Bands result(a.rows(), Shape::symmetric);
  kernels::subtract_product(a.banded(), b.banded(), shape, result.banded());
  return result.mirrored(-factor);
}

}  // namespace

Matrix make_square(Index size) {
  Matrix matrix(size, size);
  kernels::prefer_huge_pages(matrix.data(), static_cast<std::size_t>(matrix.size()) * sizeof(double));
  return matrix;
}

std::optional<Cholesky> Cholesky::of(const Matrix& matrix, double shift) {
  Cholesky factor;
  factor.size_ = matrix.rows();
  if (const auto shape = ArrowShape::of(matrix)) {
    std::optional<ArrowInverse> inverse = shape->invert(matrix, shift);
    if (!inverse) return std::nullopt;
    factor.arrow_ = std::make_shared<ArrowInverse>(std::move(*inverse));
    return factor;
  }
  factor.lower_ = std::make_shared<Bands>(matrix, Shape::symmetric);
  for (Index k = 0; k < padded(matrix.rows()); ++k) factor.lower_->diagonal(k) += k < matrix.rows() ? shift : 1;
  return kernels::factor_cholesky(factor.lower_->banded()) ? std::optional(factor) : std::nullopt;
}

std::optional<Cholesky> Cholesky::shifted_enough(const Matrix& matrix, double& shift) {
  for (const double most = 1 + 4 * matrix.norm(); shift < most; shift *= shift < 1e-4 ? 100 : 4) {
    if (auto factor = of(matrix, shift)) return factor;
  }
  return std::nullopt;
}

Vector Cholesky::weakest_direction(const Matrix& known, int iterations) const {
  Vector direction = Vector::NullaryExpr(size_, [&](Index k) { return unit_fraction(mix(known.cols(), k)) - 0.5; });
  for (int iteration = 0; iteration < iterations; ++iteration) {
    direction = solve(direction);
    if (known.cols() > 0) direction -= known * (known.transpose() * direction);
    direction.normalize();
  }
  return direction;
}

Vector Cholesky::solve(const Vector& b) const {
  if (arrow_) return arrow_->times(b);
  Vector x = Vector::Zero(padded(b.size()));
  x.head(b.size()) = b;
  for (Index first = 0; first < x.size(); first += band) {
    const Bands::View rows = lower_->at(first, first + band);
    Eigen::Vector<double, band> own = x.segment<band>(first);
    for (Index k = 0; k < first; ++k) own -= x[k] * rows.col(k);
    for (Index i = 0; i < band; ++i) {
      for (Index k = 0; k < i; ++k) own[i] -= rows(i, first + k) * own[k];
      own[i] *= rows(i, first + i);
    }
    x.segment<band>(first) = own;
  }
  for (Index first = x.size() - band; first >= 0; first -= band) {
    const Bands::View rows = lower_->at(first, first + band);
    Eigen::Vector<double, band> own = x.segment<band>(first);
    for (Index i = band; i-- > 0;) {
      for (Index k = i + 1; k < band; ++k) own[i] -= rows(k, first + i) * own[k];
      own[i] *= rows(i, first + i);
    }
    for (Index k = 0; k < first; ++k) x[k] -= rows.col(k).dot(own);
    x.segment<band>(first) = own;
  }
  return x.head(b.size());
}

Matrix Cholesky::inverse() const {
  if (arrow_) return arrow_->dense();
  const Bands half(lower_->rows(), Shape::general);
  for (Index k = 0; k < half.rows(); ++k) half.diagonal(k) = 1;
  kernels::invert_transposed(lower_->banded(), half.banded());
  return symmetric_product(half, half, Shape::symmetric_of_upper);
}

Spectrum spectrum(const Matrix& symmetric) {
  if (symmetric.size() == 0) return {};
  const Eigen::SelfAdjointEigenSolver<Matrix> solver(symmetric);
  return {solver.eigenvalues(), solver.eigenvectors()};
}

Matrix outer_square(const Matrix& a) {
  const Bands bands(a, Shape::general);
  return symmetric_product(bands, bands, Shape::symmetric);
}

Vector least_squares(const Matrix& a, const Vector& b) {
  const Vector unit = a.colwise().norm().cwiseMax(std::numeric_limits<double>::min()).cwiseInverse();
  const Matrix scaled = (a * unit.asDiagonal()).transpose();
  double ridge = 1e-12;
  const auto factor = Cholesky::shifted_enough(outer_square(scaled), ridge);
  return factor ? Vector(unit.cwiseProduct(factor->solve(scaled * b))) : Vector::Zero(a.cols());
}

Matrix product_with_transpose(const Matrix& a, const Matrix& b) {
  const Bands negated(a.rows(), b.rows(), Shape::general, [](Index, Index, const Bands::View&) {});
  kernels::subtract_product(Bands(a, Shape::general).banded(), Bands(b, Shape::general).banded(), Shape::general,
                            negated.banded());
  Matrix result(a.rows(), b.rows());
  for_each_band(a.rows(), [&](Index first, Index count) {
    result.middleRows(first, count) = -negated.at(first, b.rows()).topRows(count);
  });
  return result;
}

Matrix symmetrised_product(const Matrix& a, const Matrix& b) {
  const auto side_by_side = [](const Matrix& left, const Matrix& right) {
    Matrix both(left.rows(), 2 * left.cols());
    both.leftCols(left.cols()) = left;
    both.rightCols(left.cols()) = right;
    return Bands(both, Shape::general);
  };
  return symmetric_product(side_by_side(a, b), side_by_side(b, a), Shape::symmetric);
}

Matrix sandwich(const Matrix& bread, const Matrix& filling) {
  const Bands slice(bread, Shape::general);
  const Bands negated_half(bread.rows(), Shape::general);
  kernels::subtract_product(slice.banded(), Bands(filling, Shape::general).banded(), Shape::general,
                            negated_half.banded());
  return symmetric_product(negated_half, slice, Shape::symmetric, -1);
}

Matrix scaled_part(const Matrix& matrix, const Indices& indices, const Vector& unit) {
  const Vector inverse = unit(indices).cwiseInverse();
  Matrix part = make_square(inverse.size());
  for_each_band(part.cols(), [&](Index first, Index count) {
    for (Index j = first; j < first + count; ++j) {
      const double* column = matrix.col(indices[j]).data();
      for (Index i = 0; i < part.rows(); ++i) part(i, j) = column[indices[i]] * inverse[i] * inverse[j];
    }
  });
  return part;
}

}  // namespace logsum::optimize
