// Probabilities, logsums and means, from the same frames and families as estimation.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// For one component.
struct Forecast {
  /// By `Situations::cell`: the probability of each alternative or level or, for a family that predicts a mean, each
  /// index.
  kernels::Buffer<double> cells;
  kernels::Buffer<double> logsum;  ///< By situation, for a choice.
  double total_weight = 0;
  /// Weighted means: of each of the component's `quantities`, and last of the logsum.
  Vector means;
  Matrix gradients;  ///< Of each of those, as columns, with `Order::gradient`. They take a pass for each.
};

/// The names of the alternatives that have one, or of the levels, or "mean".
std::vector<std::string> quantities(const Component& component);

/// The design must not be made for estimation. A mixed model averages over its draws and classes, whatever was
/// observed.
Forecast forecast(const Setting& setting, std::size_t component, const Vector& x, Order order);

[[noreturn]] void refuse_undefined(const Design& design, const Vector& x);

}  // namespace logsum
