// The Hessian at an estimate, split into the directions that it determines and those that it does not.
#pragma once

#include <atomic>

#include "engine/optimize/arrow.hpp"

namespace logsum {

using optimize::Index;
using optimize::Indices;
using optimize::Matrix;
using optimize::Vector;

/// Each parameter is measured in a `unit` that makes its columns' sum of squares 1, so no verdict depends on units.
class Curvature {
 public:
  /// The columns of `known_flat`, which are orthonormal in those units, count as flat whatever the Hessian says.
  Curvature(const Matrix& hessian, Indices free, Vector unit, const std::atomic<bool>* interrupt,
            const Matrix& known_flat = {});

  /// The inverse over the directions that are determined, by parameter, with zeros for those that are not free.
  [[nodiscard]] const Matrix& inverse() const { return inverse_; }
  /// The same on both sides of the filling.
  [[nodiscard]] Matrix sandwich(const Matrix& filling) const;
  [[nodiscard]] const Indices& free() const { return free_; }
  [[nodiscard]] Index flat_count() const { return flat_.cols(); }
  /// Orthonormal columns, by parameter and in their units.
  [[nodiscard]] Matrix flat_directions() const;
  /// Whether the loss falls in some direction.
  [[nodiscard]] bool curves_down() const { return curves_down_; }

  /// The parameters that take part in flat directions, in sets that move independently of each other.
  [[nodiscard]] std::vector<Indices> flat_sets() const;
  /// Whether a function with this gradient changes along a flat direction.
  [[nodiscard]] bool varies_when_flat(const Vector& gradient) const;

 private:
  // Each finds the flat directions of a scaled Hessian, and returns its inverse over the others.
  Matrix split_by_spectrum(const Matrix& scaled);
  Matrix split_by_iteration(const Matrix& scaled, const std::atomic<bool>* interrupt);

  Indices free_;
  Vector unit_;
  Matrix inverse_;
  std::optional<optimize::ArrowInverse> arrow_;  ///< The same, if it has that form.
  Matrix flat_;                                  ///< Orthonormal columns, over the free parameters.
  bool curves_down_ = false;
};

/// All of the sets' members, ascending.
Indices members(const std::vector<Indices>& sets);

}  // namespace logsum
