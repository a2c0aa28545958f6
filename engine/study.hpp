// Optimisers and batch schedules compared over repeated runs.
#pragma once

#include "model/model.hpp"
#include "options.hpp"
#include "table/table.hpp"

namespace logsum {

struct StudyPlan {
  std::vector<std::string> methods{"bfgs", "newton", "trust-region"};
  /// A schedule's name, or `wma-abs:PRESET`, or `fixed:ROWS`.
  std::vector<std::string> batches{"full", "wma-abs:simple", "wma-abs:complex", "auto"};
  std::size_t seeds = 20;
  std::vector<std::string> sweeps;  ///< WMA-ABS parameters to vary one at a time: window, threshold, count or factor.
  std::size_t search_trials = 0;    ///< Sets of all four to try in search of the best.
  std::function<void(const std::string&)> on_progress;
};

/// One number from each run.
struct Spread {
  std::vector<double> values;

  [[nodiscard]] double mean() const;
  [[nodiscard]] double deviation() const;
  [[nodiscard]] double median() const;
};

struct Study {
  struct Runs {
    std::string batch;  ///< As the plan names it.
    optimize::Settings settings;
    std::size_t converged = 0;
    Spread epochs, passes, log_likelihood;
    Spread seconds;  ///< Of the optimiser alone.
  };

  struct Cell : Runs {
    /// The first seed's run, and the log likelihood of all the data at each of its iterations.
    std::vector<optimize::Iteration> trace;
    std::vector<double> full_log_likelihoods;
  };

  struct Sweep {
    std::string method;
    std::string parameter;
    std::vector<double> values;
    std::vector<Runs> runs;
  };

  std::string model;
  std::size_t observations = 0;
  std::size_t parameters = 0;
  std::size_t seeds = 0;
  std::size_t threads = 0;
  std::vector<Cell> cells;
  std::vector<Sweep> sweeps;
  std::vector<Runs> searches;  ///< The best parameters for each method, measured on seeds that did not choose them.
};

/// The options give the first seed, the threads, and the batch settings where they apply.
Study study(const Model& model, const Table& table, const StudyPlan& plan, const Options& options = {});

}  // namespace logsum
