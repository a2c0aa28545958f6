// What changes from one set of draws to the next. People's sets are independent, so one more set gives each person's
// variance as half a squared difference.
#pragma once

#include "engine/mixing/mixture.hpp"

namespace logsum {

struct Noise {
  double log_likelihood = NAN;  ///< Its standard deviation.
  Vector by_person;             ///< Each one's part in its variance.
  Matrix gradient;              ///< Its covariance.
  Matrix score_products;        ///< The part of those without clusters that is noise.
  Matrix gradients;             ///< Each person's own noise, as a column and without their weight.
  Matrix other_hessian;         ///< Under the other set,
  Matrix other_score_products;  ///< like these.
};

/// It goes as far as the derivatives that `at` has. Empty if the likelihood has no value.
Noise measure_noise(const Mixture& likelihood, const optimize::Point& at);
/// The same for the log likelihood alone.
Noise measure_noise(const Mixture& likelihood, const Vector& x);

}  // namespace logsum
