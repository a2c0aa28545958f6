// Matrices that are block diagonal but for a few full rows and columns. That is the Hessian of a large family of
// parameters, whose members meet in no row. All its algebra takes a time that is at most square in their number.
#pragma once

#include "engine/optimize/algebra.hpp"

namespace logsum::optimize {

/// A small symmetric matrix on some rows and columns of a large one.
struct DiagonalBlock {
  Indices indices;
  Matrix values;
};

/// D + UUᵀ, where D is block diagonal and U is narrow.
struct ArrowInverse {
  std::vector<DiagonalBlock> blocks;
  Matrix narrow;

  [[nodiscard]] double trace() const;
  [[nodiscard]] Vector times(const Vector& vector) const;
  [[nodiscard]] Matrix dense() const;

  /// BFB, where B is this.
  [[nodiscard]] Matrix sandwich(const Matrix& filling) const;

  /// As the rows and columns `places` of a larger matrix, each divided by its `unit`.
  [[nodiscard]] ArrowInverse embedded(const Indices& places, const Vector& unit) const;
};

/// Which rows are full, and the blocks that the others form.
struct ArrowShape {
  Indices border;
  std::vector<Indices> blocks;

  /// Nothing unless the symmetric matrix is large, and has that shape.
  static std::optional<ArrowShape> of(const Matrix& matrix);

  /// Of `matrix` + `shift` I, or nothing unless that is positive definite.
  [[nodiscard]] std::optional<ArrowInverse> invert(const Matrix& matrix, double shift) const;
};

}  // namespace logsum::optimize
