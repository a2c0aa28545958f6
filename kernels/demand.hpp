// The amounts that maximise Bhat's utility within a budget, with a lane for each draw of the errors:
//   U = Σ (γ ψ / α) ((x / γ + 1)^α - 1),   with (ψ / α) x^α for an outside good, and logarithms where α is 0.
#pragma once

#include <span>

#include "kernels/elementwise.hpp"
#include "kernels/memory.hpp"

namespace logsum::kernels {

struct Basket {
  struct Good {
    const double* log_value;  ///< ln(ψ / price). It is minus infinity where the good is unavailable.
    Operand gamma;            ///< Positive, like the price.
    Operand alpha;            ///< Below 1.
    Operand price;
    bool is_outside;
  };

  std::span<const Good> goods;
  Operand budget;
  std::size_t rows;
};

/// By good and row.
double* demand(const Basket& basket, Arena& arena);

/// What could be taken from the scenario's budget to leave the base's utility. NaN where a thousand budgets would
/// not make up for a loss: such a tail has no mean that draws could find.
double* compensating_variation(const Basket& base, const Basket& scenario, Arena& arena);

}  // namespace logsum::kernels
