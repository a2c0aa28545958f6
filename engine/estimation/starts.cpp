#include "engine/estimation/starts.hpp"

#include <algorithm>

#include "engine/support/hash.hpp"

namespace logsum {
namespace {

using optimize::Outcome;
using optimize::Stop;

/// Anywhere between two bounds, and otherwise within a change of about 1 in the utilities.
Vector random_start(const Problem& problem, std::uint64_t seed) {
  const optimize::Space& space = problem.space;
  return space.clamp(Vector::NullaryExpr(problem.start.size(), [&](optimize::Index k) {
    const double u = unit_fraction(mix(seed, static_cast<std::uint64_t>(k)));
    const double width = space.upper[k] - space.lower[k];
    return std::isfinite(width) ? space.lower[k] + u * width : problem.start[k] + (2 * u - 1) / space.scale[k];
  }));
}

void record(const Outcome& outcome, std::vector<Results::Optimum>& optima) {
  const Results::Optimum found{-outcome.point.loss, 1, outcome.stop == Stop::converged};
  if (!std::isfinite(found.log_likelihood)) return;
  const auto same = std::ranges::find_if(optima, [&](const Results::Optimum& known) {
    return known.converged == found.converged && std::abs(known.log_likelihood - found.log_likelihood) < 1e-3;
  });
  if (same != optima.end()) {
    ++same->starts;
  } else {
    optima.insert(
        std::ranges::upper_bound(optima, found.log_likelihood, std::greater<>(), &Results::Optimum::log_likelihood),
        found);
  }
}

/// A later start must be clearly better. One that is not at an optimum never beats one that is.
bool is_better(const Outcome& later, const Outcome& best) {
  if ((later.stop == Stop::converged) != (best.stop == Stop::converged)) return later.stop == Stop::converged;
  return later.point.loss < best.point.loss - 1e-5;
}

}  // namespace

Outcome search(const Problem& problem, const Options& options, Results& results) {
  Outcome best;
  for (std::size_t attempt = 0; attempt < options.starts; ++attempt) {
    Thinned<optimize::Iteration> trace(1000);
    const auto observe = [&](const optimize::Iteration& iteration, const Vector& /*x*/) {
      trace.add(iteration);
      if (options.on_progress) options.on_progress(iteration);
    };
    Outcome outcome = attempt == 0
                          ? problem.solve(results.options, observe)
                          : minimize(*problem.likelihood, problem.space,
                                     random_start(problem, mix(options.seed, attempt)), results.options, observe);
    results.iterations += outcome.iterations;
    results.epochs += outcome.epochs;
    results.passes += outcome.passes;
    results.seconds.minibatch += outcome.minibatch_seconds;
    if (options.starts > 1) record(outcome, results.optima);
    const bool is_interrupted = outcome.stop == Stop::interrupted;
    if (attempt == 0 || is_better(outcome, best)) {
      best = std::move(outcome);
      results.trace = trace.take();
    }
    if (is_interrupted) {
      best.stop = Stop::interrupted;
      break;
    }
  }
  return best;
}

}  // namespace logsum
