// A model and its data, prepared once for any number of fits, side by side or in turn.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/optimize/algebra.hpp"
#include "engine/optimize/minimize.hpp"
#include "engine/options.hpp"

namespace logsum {

/// The options checked, with their defaults filled in for so many free parameters.
optimize::Settings resolve(const Options& options, std::size_t parameters);
/// The same before the data is known, when a family counts as one.
optimize::Settings resolve(const Options& options, const Model& model);

/// Whether a run that ends at its limit on epochs is meant to.
inline bool limits_epochs(const Options& options) { return options.max_epochs || options.batch == "fixed"; }

/// For each person, if the options or the model give a number.
inline std::optional<std::size_t> given_draws(const Model& model, const Options& options) {
  return options.draws ? options.draws : model.draws_per_person;
}

/// Those as plain draws, or else 1,000, with the signs of those that `earlier` has flipped.
Simulation simulation_for(const Model& model, const Options& options, const Results* earlier);

/// The parameters' starting values.
Vector start_of(const Design& design);

/// How a fit differs from the problem as it was prepared.
struct Variation {
  Vector start;                     ///< Empty for the problem's own.
  std::span<const double> weights;  ///< As in `Setting`.
  optimize::Indices held;           ///< Parameters that stay at their start.
};

class Problem {
 public:
  /// The table must outlive it.
  Problem(const Model& model, const Table& table, const Options& options);

  /// One run of the optimiser, without inference.
  [[nodiscard]] optimize::Outcome fit(const optimize::Settings& settings, const Variation& variation = {},
                                      const optimize::Observer& observe = {}) const;
  /// Refuses a run that found no value of the likelihood where it began or, on all the data, where it ended.
  void require_defined(const optimize::Outcome& outcome) const;
  [[nodiscard]] std::size_t free_parameters() const { return (space.lower.array() < space.upper.array()).count(); }

  const Model model;
  const Design design;
  const Simulation simulation;
  const std::unique_ptr<Likelihood> likelihood;
  const Vector start;
  const optimize::Space space;
};

}  // namespace logsum
