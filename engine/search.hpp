// The specification search: from a model and its [search] to the terms that earn their place.
#pragma once

#include "estimate.hpp"

namespace logsum {

struct SearchPlan {
  std::string criterion = "bic";              ///< Or "aic", which asks much less of a term.
  std::optional<std::size_t> max_parameters;  ///< With those of the base model.
  double holdout = 0.2;                       ///< The share of the clusters that the first rounds do not see.
};

struct Search {
  /// A parameter that the search added.
  struct Term {
    std::string name;
    std::string parameter;       ///< Of the base model.
    std::string segment;         ///< A condition, or nothing for everyone.
    std::size_t round = 0;       ///< In which it entered.
    double statistic = NAN;      ///< Its t², by the larger of its two errors.
    double needed = NAN;         ///< The least statistic with which it could stay.
    double design_effect = NAN;  ///< Its robust variance over its classical one, or 1 if that is more.
  };

  /// The best model that was found with some number of parameters.
  struct Size {
    std::size_t parameters = 0;
    double log_likelihood = NAN;
    double aic = NAN;
    double bic = NAN;
    std::string term;  ///< What it has beyond the one before.
  };

  struct Round {
    bool sees_all = false;  ///< Or else it leaves out the held-out clusters, from its log likelihood too.
    std::size_t entered = 0;
    std::size_t left = 0;
    std::size_t parameters = 0;
    double log_likelihood = NAN;
  };

  /// The fit of the held-out clusters, under models that were chosen and estimated without them.
  struct Holdout {
    std::string unit;  ///< "clusters", "people" or "observations".
    std::size_t clusters = 0;
    std::size_t observations = 0;
    std::size_t parameters = 0;  ///< Of the model that was found without them.
    double base_log_likelihood = NAN;
    double log_likelihood = NAN;
    double gain_std_err = NAN;  ///< Of the difference between the two.
  };

  Model model;      ///< Starting at its estimates.
  Results results;  ///< Of that model on all the data. After an interrupt there are none.
  bool is_interrupted = false;
  std::vector<std::string> notes;

  std::string criterion;
  std::size_t candidates = 0;
  std::vector<Term> terms;
  std::vector<Size> front;  ///< From the base model up to the one found.
  std::vector<Round> rounds;
  Holdout holdout;
  double read_seconds = 0;
  double seconds = 0;
};

/// Those of the model and of its segments.
std::vector<ColumnRequest> columns_to_search(const Model& model);

/// If the base model has no identified optimum, the search ends with that model and its results. After an interrupt it
/// gives the best model so far.
Search search(const Model& model, const Table& table, const SearchPlan& plan = {}, const Options& options = {});

/// The found model as the text of `file`, so with its data file relative to that file's folder.
std::string to_toml(const Search& found, const std::filesystem::path& file);
std::string to_text(const Search& found);
std::string to_html(const Search& found);
std::string to_json(const Search& found);

}  // namespace logsum
