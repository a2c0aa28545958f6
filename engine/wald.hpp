// Testing equations among the parameters of an estimated model.
#pragma once

#include "results.hpp"

namespace logsum {

struct WaldTest {
  /// The left side of each equation less its right. One over a family of parameters has one for each member.
  std::vector<Estimate> differences;
  double statistic = NAN;
  std::size_t degrees_of_freedom = 0;  ///< The equations that do not follow from the others.
  double p = NAN;
};

/// Tests equations such as "b_bus = b_rail" jointly, on the robust covariance. They may be nonlinear, and may use the
/// model's derived values.
WaldTest wald_test(const Results& results, const std::vector<std::string>& equations);

std::string to_text(const WaldTest& test);
std::string to_json(const WaldTest& test);

}  // namespace logsum
