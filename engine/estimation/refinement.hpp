// From an optimum under a few plain draws to one whose simulation errors are small.
#pragma once

#include "engine/estimation/problem.hpp"
#include "engine/mixing/integration.hpp"
#include "engine/results.hpp"

namespace logsum {

/// Where an estimation has ended, and on what.
struct Solution {
  optimize::Outcome outcome;
  std::unique_ptr<Mixture> refined;  ///< Null if the likelihood is the problem's own.
  std::optional<Noise> noise;
  std::optional<Accuracy> accuracy = {};  ///< If the noise was measured a little before the end, as it was there.
  std::vector<optimize::Indices> artefacts = {};
};

/// The plain draws for each person that are enough to find the way.
std::size_t first_draws(const Model& model, std::optional<std::size_t> given);

/// Adds its effort to the results. `given` is the number of draws for each person, if it is not to be chosen.
Solution refine(const Problem& problem, optimize::Outcome outcome, std::optional<std::size_t> given,
                const Options& options, Results& results);

}  // namespace logsum
