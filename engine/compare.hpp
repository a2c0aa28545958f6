// Models side by side.
#pragma once

#include "results.hpp"

namespace logsum {

struct Comparison {
  /// A likelihood-ratio test. It is withheld where the formulas show that the smaller model is no restriction of the
  /// larger. Beyond that, it is the user's to know.
  struct Test {
    std::size_t restricted = 0;  ///< Positions in `models`.
    std::size_t unrestricted = 0;
    double statistic = NAN;
    std::size_t degrees_of_freedom = 0;
    double p = NAN;
    std::string withheld;  ///< Why there is no test, if there is none.
    std::string caution;
  };

  /// Ben-Akiva and Swait's test, for models of which neither is a restriction of the other.
  struct NonNestedTest {
    std::size_t preferred = 0;  ///< The position of the one with the higher adjusted ρ².
    std::size_t other = 0;
    double difference = NAN;  ///< In adjusted ρ².
    double p = NAN;           ///< At most this is the chance of so large a difference, if the other model is true.
  };

  std::vector<std::string> names;
  std::vector<Results> models;
  std::vector<Test> tests;  ///< Of each pair.
  bool same_observations = true;
  std::vector<NonNestedTest> non_nested_tests{};  ///< Of each comparable pair that is not nested, or may not be.
};

Comparison compare(std::vector<Results> models, std::vector<std::string> names);

}  // namespace logsum
