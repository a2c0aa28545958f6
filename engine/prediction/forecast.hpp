// Probabilities, logsums and shares, from the same frames and kernels as estimation.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

struct Forecast {
  /// By entry in long data, and by alternative and then situation in wide data.
  kernels::Buffer<double> probability;
  kernels::Buffer<double> logsum;  ///< By situation.
  /// Weighted means: of each named alternative's probability, and last of the logsum.
  Vector means;
  Matrix gradients;  ///< Of each of those, as columns, with `Order::gradient`. They take a pass for each alternative.
};

/// The design must be made for prediction. A mixed model averages over its draws, whatever was chosen.
Forecast forecast(const Design& design, const Simulation& simulation, const Vector& x, Order order,
                  const std::atomic<bool>* interrupt);

/// Each person's mean of some expressions of parameters and draws, given the person's choices.
struct Tastes {
  kernels::Buffer<std::uint32_t> rows;     ///< Each person's first in the table, ascending.
  std::vector<std::vector<double>> means;  ///< By expression and person.
};

Tastes conditional_tastes(const Design& design, const Simulation& simulation, const Vector& x,
                          std::span<const NodeId> expressions, const std::atomic<bool>* interrupt);

}  // namespace logsum
