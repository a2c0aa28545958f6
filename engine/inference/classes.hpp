// What an estimation says of its latent classes.
#pragma once

#include "engine/inference/errors.hpp"
#include "engine/mixing/mixture.hpp"

namespace logsum {

/// Ascending.
Indices membership_parameters(const Design& design);

/// The weighted mean of people's probabilities of belonging.
Vector class_shares(const Mixture& likelihood, const Vector& x);

/// The gradients, as columns, of some function of those probabilities.
Matrix gradients_by_membership(const Mixture& likelihood, const Vector& x,
                               const std::function<Vector(const Matrix&)>& function);

/// The shares, and their gradients as columns. A model without classes has one.
struct ClassShares {
  ClassShares(const Mixture& likelihood, const Vector& x);

  Vector values;
  Matrix gradients;
};

/// By person and class, given the person's observations.
Matrix posterior_probabilities(const Matrix& prior, const Matrix& log_likelihoods);

/// Lists the classes, and puts any that is empty or equal to another first among the problems.
void describe_classes(const Mixture& likelihood, const Vector& x, const ClassShares& shares,
                      const Covariances& covariances, Results& results);

}  // namespace logsum
