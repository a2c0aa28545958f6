// Applying a model to data.
#pragma once

#include <optional>

#include "model/model.hpp"
#include "options.hpp"
#include "results.hpp"
#include "table/table.hpp"

namespace logsum {

/// What to work out.
struct Question {
  std::optional<std::string> keep;        ///< Replaces the model's.
  std::vector<std::string> set;           ///< A scenario: "COLUMN = EXPRESSION", each in terms of the base data.
  std::vector<std::string> elasticities;  ///< "COLUMN", or "COLUMN@ALTERNATIVE" to change it for one alternative.
  std::vector<std::string> ids;           ///< Further columns to carry into the rows.
  bool wants_rows = false;
  bool wants_people = false;
};

/// Errors come from the robust covariance by the delta method. They are NaN if the estimation failed.
struct Prediction {
  struct Outcome {
    std::vector<Estimate> shares;  ///< Weighted mean probabilities, by alternative.
    Estimate logsum;               ///< Its weighted mean.
  };

  struct Elasticity {
    std::string column;
    std::vector<Estimate> shares;  ///< The relative change in each, for a relative change of the column in every row.
  };

  std::string model;
  bool converged = false;  ///< Whether the estimation did.
  std::vector<std::string> notes;
  std::vector<std::string> set;
  std::size_t observations = 0;
  double total_weight = 0;

  Outcome outcome;  ///< Of the scenario, if there is one.
  std::optional<Outcome> base;
  std::optional<Outcome> change;
  std::vector<Elasticity> elasticities;

  /// With choices in the data and no scenario.
  double log_likelihood = NAN;
  double null_log_likelihood = NAN;
  std::vector<double> observed;  ///< Weighted counts, by alternative.

  std::optional<Table> rows;    ///< Ids, probabilities and the logsum for each row kept, in the data's order.
  std::optional<Table> people;  ///< Each person's mean tastes, given the person's choices.
};

/// The columns to read. Those of the choice and of the panel may be absent.
std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question);

/// Of the options, it heeds the threads, the interrupt and the draws. The seed is the estimation's.
Prediction predict(const Results& results, const Table& table, const Question& question = {},
                   const Options& options = {});

/// The kept rows of the table, with choices drawn from the model at its starting values. They replace the choice
/// column or, if `data.choice` is no plain column, are added as `simulated_choice`. `model_of` gives an estimated
/// model.
Table simulate(const Model& model, const Table& table, const Options& options = {});

}  // namespace logsum
