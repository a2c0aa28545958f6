// The one optimiser loop: a step rule proposes, a schedule picks the batch, and the loop counts and stops.
#pragma once

#include <functional>

#include "engine/optimize/objective.hpp"
#include "engine/optimize/settings.hpp"

namespace logsum::optimize {

/// A Newton decrement below this puts every variable within 0.001 standard errors of the optimum.
inline constexpr double tolerance = 1e-6;

enum class Stop : std::uint8_t {
  converged,
  epoch_limit,
  no_progress,
  interrupted,
  undefined_start,
};

struct Outcome {
  Stop stop = Stop::converged;
  Point point;             ///< With the whole sum's Hessian, unless it was interrupted or undefined.
  double decrement = NAN;  ///< Exact, at that point.
  Vector last_undefined;   ///< The last point tried at which the whole sum had no value, if any.
  std::size_t iterations = 0;
  double epochs = 0;  ///< Batch shares, summed over iterations.
  double passes = 0;  ///< Batch shares, summed over all evaluations.
  double minibatch_seconds = 0;
  double full_batch_seconds = 0;
};

using Observer = std::function<void(const Iteration&, const Vector& x)>;

/// Stops at a Newton decrement below `goal`.
Outcome minimize(const FiniteSum& sum, const Space& space, const Vector& start, const Settings& settings,
                 const Observer& observe = {}, double goal = tolerance);
/// The same from a point that may have been evaluated on the whole sum already.
Outcome resume(const FiniteSum& sum, const Space& space, Point start, const Settings& settings,
               const Observer& observe = {}, double goal = tolerance);

}  // namespace logsum::optimize
