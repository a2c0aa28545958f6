// Probabilities, logsums and means, from the same frames as estimation, in one pass for each class.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/prediction/keeping.hpp"
#include "engine/prediction/tally.hpp"

namespace logsum {

class Posterior;

/// What a forecast is to work out besides the sums.
struct Query {
  Order order = Order::value;
  bool keeps_rows = false;
  bool values_in_money = false;      ///< By the formulas' `money`.
  const Posterior* given = nullptr;  ///< Gradients then leave out how it moves with the parameters.
  std::size_t errors = 256;          ///< To draw for each situation that chooses amounts, in a model without draws.
  bool values_return = false;        ///< Their surplus is that of going back from the scenario to the base.
  OnZones on_zones = {};             ///< Only in a simulation.
};

/// For one component.
struct Forecast {
  /// Weighted, over some situations.
  struct Sums {
    double weight = 0;
    std::size_t situations = 0;
    Vector values;     ///< Of each of the quantities.
    Matrix gradients;  ///< A row for each, with `Order::gradient`.
  };

  Quantities quantities;
  Sums whole;
  std::vector<Sums> segments;

  // These need `keeps_rows`.
  /// By `Situations::cell`: the probability of each alternative or level or, for a family that predicts a mean, each
  /// index. Zones have none.
  kernels::Buffer<double> cells;
  kernels::Buffer<double> logsum;  ///< By situation, for a choice.
};

/// The design must not be made for estimation. A mixed model averages over its draws and classes, whatever was
/// observed. In a design for simulation, each person is drawn into one class.
Forecast forecast(const Setting& setting, std::size_t component, const ShareNames& names, const Vector& x,
                  const Query& query);

[[noreturn]] void refuse_undefined(const Design& design, const Vector& x);

}  // namespace logsum
