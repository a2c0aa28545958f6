// Dense algebra on matrices of the parameters' size.
#pragma once

#include <optional>
#include <span>

#include "engine/optimize/finite_sum.hpp"

namespace logsum::optimize {

using Indices = std::vector<Index>;

/// Uninitialised, and on huge pages if it is large.
Matrix make_square(Index size);

class Bands;
struct ArrowInverse;

/// A = LLᵀ or, if A is mostly diagonal, its inverse in a compact form. Its kernels choose their instruction set at run
/// time, which Eigen's cannot. On one Zen 5 core it takes 6 µs for 100 variables and 3.4 ms for 1,000, where Eigen::LLT
/// takes 28 µs and 16 ms. For 14, both take under 0.5 µs.
class Cholesky {
 public:
  /// Of `matrix` + `shift` I, or nothing unless that is positive definite.
  static std::optional<Cholesky> of(const Matrix& matrix, double shift = 0);

  /// Raises `shift` until there is one.
  static std::optional<Cholesky> shifted_enough(const Matrix& matrix, double& shift);

  [[nodiscard]] Vector solve(const Vector& b) const;
  /// The direction of least curvature that is orthogonal to the columns of `known`, by inverse iteration.
  [[nodiscard]] Vector weakest_direction(const Matrix& known, int iterations) const;
  [[nodiscard]] Matrix inverse() const;

  /// Null unless it has the compact form.
  [[nodiscard]] const ArrowInverse* arrow() const { return arrow_.get(); }

 private:
  Index size_ = 0;
  std::shared_ptr<const Bands> lower_;
  std::shared_ptr<const ArrowInverse> arrow_;
};

/// Eigenvalues ascending, with their vectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

Spectrum spectrum(const Matrix& symmetric);

/// AAᵀ.
Matrix outer_square(const Matrix& a);

/// The x that brings Ax nearest to b. Directions that A hardly feels are left out.
Vector least_squares(const Matrix& a, const Vector& b);

/// ABᵀ.
Matrix product_with_transpose(const Matrix& a, const Matrix& b);

/// ABᵀ + BAᵀ.
Matrix symmetrised_product(const Matrix& a, const Matrix& b);

/// BFB, for symmetric B and F.
Matrix sandwich(const Matrix& bread, const Matrix& filling);

/// The rows and columns `indices` of `matrix`, each divided by its `unit`.
Matrix scaled_part(const Matrix& matrix, const Indices& indices, const Vector& unit);

}  // namespace logsum::optimize
