// What an estimation found. A number that does not exist, or cannot be trusted, is NaN.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "optimize/settings.hpp"

namespace logsum {

struct Estimate {
  enum class Status : std::uint8_t { estimated, fixed, at_bound, not_identified, infinite, not_converged, calibrated };

  std::string name;
  double value = NAN;
  double std_err = NAN;
  double robust_std_err = NAN;
  Status status = Status::estimated;
  double tested_against = 0;      ///< 1 for a nest's λ and for a scale.
  double simulation_error = NAN;  ///< Its standard deviation over sets of draws.
  double bootstrap_std_err = NAN;
  double bootstrap_low = NAN;  ///< The 95 % percentile interval.
  double bootstrap_high = NAN;

  // These use the robust error.
  [[nodiscard]] double t() const { return (value - tested_against) / robust_std_err; }
  [[nodiscard]] double p() const { return std::erfc(std::abs(t()) / std::sqrt(2.0)); }
  [[nodiscard]] double low() const { return value - z95 * robust_std_err; }
  [[nodiscard]] double high() const { return value + z95 * robust_std_err; }

  static constexpr double z95 = 1.959963984540054;
};

/// By parameter, in the model's order. Rows and columns are 0 for a parameter that is fixed or at a bound.
using Covariance = std::vector<std::vector<double>>;

struct Results {
  /// Enough to rebuild the model as it was estimated.
  struct Source {
    std::string name;
    std::string file;
    std::string text;
    std::string data_file;
    std::string keep;                      ///< If it replaced the model's own.
    std::vector<std::string> table_files;  ///< Of its `[tables]`, in their order.
  };

  struct Alternative {
    std::string name;
    std::size_t available = 0;
    std::size_t chosen = 0;  ///< First in a ranking. Counts are added up and rounded.
    double share = NAN;      ///< Of all that were chosen, without weights.
  };

  struct Outcome {
    std::string name;
    std::string family;
    std::size_t observations = 0;
    std::vector<Alternative> levels;  ///< Or its alternatives, if it has either.
    std::size_t depth = 0;            ///< Of its longest ranking.
  };

  /// A family of parameters.
  struct Family {
    std::string name;
    std::vector<std::vector<std::string>> levels;  ///< Of each member, in order.
  };

  /// Those that the estimation saw in a column which the model compares with texts.
  struct Labels {
    std::string column;
    std::vector<std::string> labels;
  };

  struct Nest {
    std::string name;
    Estimate lambda;
    Estimate mu;
  };

  struct Simulation {
    std::size_t draws = 0;             ///< For each person, on average. 0 in a model without any.
    std::vector<std::string> flipped;  ///< Draws that are used with their sign changed.
    double error = NAN;                ///< The standard deviation of the log likelihood over sets of draws.
    double estimates_error = NAN;      ///< The largest of any estimate, in its standard errors.
    double errors_error = NAN;         ///< The largest of any standard error, relative to it.
    bool is_chosen = false;            ///< Whether the number of draws was chosen for accuracy, and not given.
  };

  struct Class {
    struct Mean {
      std::string column;
      double value = NAN;
    };

    double share = NAN;
    double std_err = NAN;
    double robust_std_err = NAN;
    std::vector<Mean> profile;  ///< Of what the membership reads, among the class's people.
  };

  /// One of several numbers of classes that were tried.
  struct ClassCount {
    std::size_t count = 0;
    double log_likelihood = NAN;
    std::size_t degrees_of_freedom = 0;
    double bic = NAN;
    bool converged = false;
  };

  /// A coefficient that varies between people.
  struct Taste {
    static constexpr std::array probabilities{0.025, 0.05,  0.1,  0.175, 0.25, 0.325, 0.4,  0.5,
                                              0.6,   0.675, 0.75, 0.825, 0.9,  0.95,  0.975};

    std::string name;
    Estimate mean;
    Estimate deviation;
    std::vector<double> quantiles;  ///< At those probabilities.
  };

  struct Optimum {
    double log_likelihood = NAN;
    std::size_t starts = 0;  ///< That ended there.
    bool converged = false;
  };

  /// A share that some parameters were moved to meet.
  struct Target {
    std::string alternative;
    double share = NAN;
    double before = NAN;
  };

  struct Bootstrap {
    std::size_t replicates = 0;  ///< That were run.
    std::size_t failed = 0;      ///< Those of them that reached no optimum.
    std::string unit;            ///< What was resampled: "clusters", "people" or "observations".
    double seconds = 0;
  };

  /// `estimate` is the sum of those after it.
  struct Seconds {
    double read = 0, estimate = 0, prepare = 0, minibatch = 0, full_batch = 0, errors = 0;
  };

  bool converged = false;             ///< The estimates are at an identified optimum, and can be used.
  std::string stop;                   ///< Why the optimiser stopped.
  std::vector<std::string> problems;  ///< Why they cannot be used.
  std::vector<std::string> notes;

  std::string family;
  std::size_t observations = 0;
  double sample_size = 0;  ///< The observations that add to the likelihood, counting frequencies.
  std::size_t people = 0;
  std::size_t clusters = 0;
  bool has_sampling_weights = false;
  std::string fingerprint;  ///< Equal for the same rows with the same choices and weights.
  std::vector<Alternative> alternatives;
  std::size_t depth = 0;  ///< Of the longest ranking.
  std::vector<Outcome> outcomes;
  std::vector<Family> families;
  std::vector<Labels> labels;

  double log_likelihood = NAN;
  double null_log_likelihood = NAN;
  double constants_log_likelihood = NAN;
  std::size_t degrees_of_freedom = 0;  ///< Parameters that are not fixed, less any that are redundant.

  std::vector<Estimate> parameters;
  std::vector<Estimate> derived;
  std::vector<Nest> nests;
  Covariance covariance;
  Covariance robust_covariance;
  Simulation simulation;
  Bootstrap bootstrap;
  std::vector<Class> classes;
  std::vector<ClassCount> class_counts;
  std::vector<Taste> tastes;
  std::vector<Target> calibration;  ///< If there are any, the results have no fit and no errors.

  std::size_t starts = 1;
  std::vector<Optimum>
      optima;  ///< With several starts, the best first. A start that the screening ruled out is in none.

  std::size_t iterations = 0;
  double epochs = 0;
  double passes = 0;
  Seconds seconds;
  std::size_t threads = 0;
  optimize::Settings options;
  std::vector<optimize::Iteration> trace;  ///< Thinned if it is long.
  Source model;

  [[nodiscard]] double rho_squared() const { return 1 - log_likelihood / null_log_likelihood; }
  [[nodiscard]] double adjusted_rho_squared() const {
    return 1 - (log_likelihood - static_cast<double>(degrees_of_freedom)) / null_log_likelihood;
  }
  [[nodiscard]] double aic() const { return 2 * static_cast<double>(degrees_of_freedom) - 2 * log_likelihood; }
  [[nodiscard]] double bic() const {
    return std::log(sample_size) * static_cast<double>(degrees_of_freedom) - 2 * log_likelihood;
  }
};

}  // namespace logsum
