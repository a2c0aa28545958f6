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
  /// Lets a label that the estimation never saw count as none of the texts that the model names.
  bool allows_new_labels = false;
};

/// The prediction for a model's choice, or for one of its outcomes.
struct PredictedPart {
  struct Outcome {
    /// Weighted mean probabilities, by alternative or level. A continuous outcome has only its mean, called "mean".
    std::vector<Estimate> shares;
    Estimate logsum;  ///< Its weighted mean, for a choice.
  };

  struct Elasticity {
    std::string column;
    std::vector<Estimate> shares;  ///< The relative change in each, for a relative change of the column in every row.
  };

  std::string name;  ///< Of an outcome.
  bool is_mean = false;
  std::size_t observations = 0;
  double total_weight = 0;  ///< With counts, each situation weighs as much as they add up to.

  Outcome outcome;  ///< Of the scenario, if there is one.
  std::optional<Outcome> base;
  std::optional<Outcome> change;
  std::vector<Elasticity> elasticities;
  /// Weighted counts by alternative or level, or the weighted sum, if the data has them and there is no scenario.
  std::vector<double> observed;
};

/// It is that of the model's choice, and empty without one. A ranking's is about the first pick. Errors come from the
/// robust covariance by the delta method. They are NaN if the estimation failed.
struct Prediction : PredictedPart {
  std::string model;
  bool converged = false;  ///< Whether the estimation did.
  std::vector<std::string> notes;
  std::vector<std::string> set;
  std::vector<PredictedPart> outcomes;  ///< Without those of the family `custom`, which predicts nothing.

  /// With all observations in the data, and no scenario.
  double log_likelihood = NAN;
  double null_log_likelihood = NAN;

  std::optional<Table> rows;    ///< Ids, probabilities and the logsum for each row kept, in the data's order.
  std::optional<Table> people;  ///< Each person's mean tastes, given the person's choices.
};

/// The columns to read. Those of what was observed, of the weights and of the panel may be absent.
std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question);

/// Of the options, it heeds the threads, the interrupt and the draws. The seed is the estimation's.
Prediction predict(const Results& results, const Table& table, const Question& question = {},
                   const Options& options = {});

/// The kept rows of the table, with choices and outcomes drawn from the model at its starting values. Each replaces its
/// column or, if the model reads it from no plain column, is added under a name that starts with `simulated_`.
/// `model_of` gives an estimated model.
Table simulate(const Model& model, const Table& table, const Options& options = {});

}  // namespace logsum
