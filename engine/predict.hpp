// Applying a model to data.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/model.hpp"
#include "options.hpp"
#include "results.hpp"
#include "table/table.hpp"

namespace logsum {

/// What to work out.
struct Question {
  std::optional<std::string> keep;  ///< Replaces the model's.
  /// A scenario: "COLUMN = EXPRESSION", each in terms of the base data. "PARAMETER = NUMBER" gives a coefficient, for
  /// the base too.
  std::vector<std::string> set;
  std::vector<std::string> elasticities;  ///< "COLUMN", or "COLUMN@ALTERNATIVE" to change it for one alternative.
  std::vector<std::string> ids;           ///< Further columns to carry into the rows.
  bool wants_rows = false;
  bool wants_people = false;
  /// Lets a label that the estimation never saw count as none of the texts that the model names.
  bool allows_new_labels = false;

  std::optional<std::string> where;    ///< Narrows the rows that are kept.
  std::optional<std::string> by;       ///< An expression, for each of whose levels everything is given again.
  std::optional<std::string> surplus;  ///< The column of money to measure a scenario's benefit in.
  std::optional<std::string> total;    ///< An expression to add up by alternative, such as 1 or a fare.
  std::vector<std::string> effects;    ///< Like the elasticities.
  const Table* given = nullptr;        ///< Earlier choices of the same people.
  bool wants_trips = false;
  std::optional<std::string> origin;  ///< Of the trips. By default it is the skims' own.
};

/// The prediction for a model's choice, or for one of its outcomes.
struct PredictedPart {
  struct Outcome {
    /// Weighted mean probabilities, by alternative or level. A continuous outcome has only its mean, called "mean".
    std::vector<Estimate> shares;
    Estimate logsum;  ///< Its weighted mean, for a choice.
    /// Where people choose amounts, the shares are the mean amounts, and these the shares of people who consume any.
    std::vector<Estimate> participation = {};
    std::vector<Estimate> totals = {};  ///< Σ unscaled weight × probability × the question's `total`.
  };

  /// How the shares respond to a change of one column in every row.
  struct Elasticity {
    std::string column;
    std::vector<Estimate> shares;
  };

  std::string name;  ///< Of an outcome.
  bool is_mean = false;
  std::size_t observations = 0;
  double total_weight = 0;  ///< With counts, each situation weighs as much as they add up to.
  Outcome outcome;          ///< Of the scenario, if there is one.
  std::optional<Outcome> base;
  std::optional<Outcome> change;
  /// The mean change in consumer surplus, if the question asks. It is NaN, with a note, where it has no meaning.
  std::optional<Estimate> surplus;
  std::vector<Elasticity> elasticities;  ///< The relative change in each share, for a relative change.
  std::vector<Elasticity> effects;       ///< The change in each share, for a change of 1.
  /// Weighted counts by alternative or level, or the weighted sum, if the data has them and there is no scenario.
  std::vector<double> observed;

  std::vector<PredictedPart> segments;
  std::string level;  ///< Of a segment.
};

/// It is that of the model's choice, and empty without one. A ranking's is about the first pick. Errors come from the
/// robust covariance by the delta method. They are NaN if the estimation failed, or any coefficient is given.
struct Prediction : PredictedPart {
  std::string model;
  bool converged = false;  ///< Whether the estimation did.
  std::vector<std::string> notes;
  std::vector<std::string> set;
  std::string by;
  std::string total;
  std::vector<PredictedPart> outcomes;  ///< Without those of the family `custom`, which predicts nothing.

  /// With all observations in the data, and no scenario.
  double log_likelihood = NAN;
  double null_log_likelihood = NAN;

  /// Ids, probabilities and the logsum for each row kept, in the data's order, with a scenario's base beside them.
  /// Among zones there are no probabilities.
  std::optional<Table> rows;
  std::optional<Table> people;  ///< Each person's mean tastes, given the person's choices.
  /// By origin and destination. If all origins are zones, and those are numbered, it is a table of matrices.
  std::optional<Table> trips;
  std::optional<Table> origins;  ///< The trips from each, and their mean logsum.
};

/// The columns to read. Those of what was observed, of the weights and of the panel may be absent.
std::vector<ColumnRequest> columns_to_predict(const Model& model, const Question& question);
std::vector<ColumnRequest> columns_to_predict(const Results& results, const Question& question);

/// Of the options, it heeds the threads, the interrupt and the draws. The seed is the estimation's.
Prediction predict(const Results& results, const Table& table, const Question& question = {},
                   const Options& options = {});

/// With the model's starting values as its coefficients.
Prediction predict(const Model& model, const Table& table, const Question& question = {}, const Options& options = {});

/// The kept rows of the table, with choices and outcomes drawn from the model at its starting values. Each replaces its
/// column or, if the model reads it from no plain column, is added under a name that starts with `simulated_`.
/// `model_of` gives an estimated model.
Table simulate(const Model& model, const Table& table, const Options& options = {});

}  // namespace logsum
