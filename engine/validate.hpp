// Cross-validation: how well a model predicts observations that it was not estimated on.
#pragma once

#include "estimate.hpp"

namespace logsum {

struct Validation {
  struct Fold {
    std::size_t clusters = 0;
    std::size_t observations = 0;
    double log_likelihood = NAN;  ///< Under the estimates from the other folds.
    std::string failure;          ///< Why it has none.
  };

  Results results;   ///< On all the data. Unless they have converged, there are no folds.
  std::string unit;  ///< What stays whole: "clusters", "people" or "observations".
  std::vector<Fold> folds;
  std::size_t failed = 0;
  double log_likelihood = NAN;  ///< The sum over the folds. NaN if any failed.
  double seconds = 0;           ///< Of all folds.
};

/// The folds are drawn by the seed. Models with the same observations and clusters get the same ones.
Validation validate(const Model& model, const Table& table, std::size_t folds = 10, const Options& options = {});

std::string to_text(const Validation& validation);
std::string to_json(const Validation& validation);

}  // namespace logsum
