// Covariances, and the errors of anything computed from the parameters.
#pragma once

#include "engine/inference/diagnosis.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Both are empty where there is no optimum to measure them at.
struct Covariances {
  Matrix classical;
  Matrix robust;
  Matrix simulation = {};  ///< Over sets of draws, if there are any.

  static Covariances at(const Diagnosis& diagnosis);
  static Covariances of(const Results& results);

  /// The delta method.
  [[nodiscard]] Estimate estimate(std::string name, double value, const Vector& gradient) const;

  /// The same for many values, with a row of `gradients` for each.
  [[nodiscard]] std::vector<Estimate> estimates(std::span<const std::string> names, const Vector& values,
                                                const Matrix& gradients) const;
};

}  // namespace logsum
