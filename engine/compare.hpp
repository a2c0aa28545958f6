// Models side by side.
#pragma once

#include "results.hpp"

namespace logsum {

struct Comparison {
  /// Valid only if the smaller model is a restriction of the larger, which is the user's to know.
  struct Test {
    std::size_t restricted = 0;  ///< Positions in `models`.
    std::size_t unrestricted = 0;
    double statistic = NAN;
    std::size_t degrees_of_freedom = 0;
    double p = NAN;
    std::string withheld;  ///< Why there is no test, if there is none.
    std::string caution;
  };

  std::vector<std::string> names;
  std::vector<Results> models;
  std::vector<Test> tests;  ///< Of each pair.
  bool same_observations = true;
};

Comparison compare(std::vector<Results> models, std::vector<std::string> names);

}  // namespace logsum
