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

/// A = LLᵀ.
class Cholesky {
 public:
  /// Of `matrix` + `shift` I, or nothing unless that is positive definite.
  static std::optional<Cholesky> of(const Matrix& matrix, double shift = 0);

  [[nodiscard]] Vector solve(const Vector& b) const;
  [[nodiscard]] Matrix inverse() const;

 private:
  std::shared_ptr<const Bands> lower_;
};

/// Eigenvalues ascending, with their vectors as columns.
struct Spectrum {
  Vector values;
  Matrix vectors;
};

Spectrum spectrum(const Matrix& symmetric);

/// AAᵀ.
Matrix outer_square(const Matrix& a);

/// BFB, for symmetric B and F.
Matrix sandwich(const Matrix& bread, const Matrix& filling);

/// The rows and columns `indices` of `matrix`, each divided by its `unit`.
Matrix scaled_part(const Matrix& matrix, const Indices& indices, const Vector& unit);

}  // namespace logsum::optimize
