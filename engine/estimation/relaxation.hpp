// A model with products of parameters, such as one in money space, with each product set free.
//
// The loss has no ridges in the coefficients of the multiplied-out terms, and for a plain logit it is convex in them.
// Their optimum bounds the model's own, and the parameters that come nearest to giving it are a start on the right side
// of every ridge.
#pragma once

#include "engine/estimation/problem.hpp"

namespace logsum {

struct Relaxation {
  optimize::Outcome run;  ///< Over the coefficients.
  Vector start;           ///< The problem's own, unless this one is better.
  double least_loss;      ///< That any parameters can have, or minus infinity if that is not known.
};

/// The design must have relaxed coordinates.
Relaxation relax(const Problem& problem, const optimize::Settings& settings);

}  // namespace logsum
