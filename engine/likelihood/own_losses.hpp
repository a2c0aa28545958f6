// Each observation's own part in the loss and its gradient, whatever the model.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// Of some observations, without their weights. In a mixture, a person's first observation has all of theirs.
struct OwnLosses {
  std::span<const std::uint32_t> observations;
  const double* losses;
  kernels::Columns gradients;  ///< By parameter. Those that are left out are 0.
};

/// An observation is visited once for each component that has it, and never by two threads at once. With `in_turn`, all
/// visits come in one fixed order. The likelihood must have a value at the point.
void for_each_own_loss(const Likelihood& likelihood, const optimize::Point& at, bool in_turn,
                       const std::function<void(const OwnLosses&)>& visit);

}  // namespace logsum
