// A model and its data, prepared once for any number of optimiser runs.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/optimize/algebra.hpp"
#include "engine/optimize/minimize.hpp"
#include "engine/options.hpp"

namespace logsum {

/// The options checked, with their defaults filled in for the model.
optimize::Settings resolve(const Options& options, const Model& model);

/// The draws that the options ask for, with the signs of those that `earlier` has flipped.
Simulation simulation_for(const Model& model, const Options& options, const Results* earlier);

/// The model with its starts at the values that `results` has for them.
Model started_from(Model model, const Results& results);

/// The parameters' starting values.
Vector start_of(const Model& model);

class Problem {
 public:
  /// The table must outlive it.
  Problem(const Model& model, const Table& table, const Options& options);

  /// Refuses a start at which the likelihood has no value.
  [[nodiscard]] optimize::Outcome solve(const optimize::Settings& settings,
                                        const optimize::Observer& observe = {}) const;

  [[noreturn]] void refuse_start(const optimize::Outcome& outcome) const;
  /// The free parameters that keep the log likelihood from being concave.
  [[nodiscard]] optimize::Indices nonlinear_parameters() const;
  [[nodiscard]] std::size_t least_starts() const;

  const Model model;
  const Design design;
  const Simulation simulation;
  const std::unique_ptr<Likelihood> likelihood;
  const Vector start;
  const optimize::Space space;
};

}  // namespace logsum
