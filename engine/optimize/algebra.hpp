// Dense algebra on matrices of the parameters' size.
#pragma once

#include <optional>
#include <span>

#include "engine/optimize/finite_sum.hpp"

namespace logsum::optimize {

using Indices = std::vector<Index>;

/// A = UᵀU.
class Cholesky {
 public:
  /// Of `matrix` + `shift` I, or nothing unless that is positive definite.
  static std::optional<Cholesky> of(const Matrix& matrix, double shift = 0);

  [[nodiscard]] Vector solve(const Vector& b) const;
  [[nodiscard]] Matrix inverse() const;

 private:
  Index size_ = 0;
  std::shared_ptr<kernels::Buffer<double>> upper_;
};

/// Eigenvalues ascending, with their vectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

Spectrum spectrum(const Matrix& symmetric);

/// AᵀB.
Matrix transposed_product(const Matrix& a, const Matrix& b);

/// The rows and columns `indices` of `matrix`, each divided by its `unit`.
Matrix scaled_part(const Matrix& matrix, const Indices& indices, const Vector& unit);

}  // namespace logsum::optimize
