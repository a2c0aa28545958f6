// The operations of the expression language, on columns.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace logsum::kernels {

/// NaN stands for a missing or undefined value. It spreads through every operation, except as noted here.
enum class Operation : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,  ///< NaN for a divisor of 0.
  power,
  min,
  max,
  equal,
  not_equal,
  less,
  less_equal,
  both,       ///< `a and b`: 0 where a is 0, whatever b is.
  either,     ///< `a or b`: 1 where a is true, whatever b is.
  chain,      ///< a * b, but 0 where either is 0: the chain rule at a point where a slope is infinite.
  exprel,     ///< The b-th derivative of (e^a - 1) / a, smooth through a = 0. The order b is the same in every row.
  log_gamma,  ///< The b-th derivative of ln Γ(a), for positive a. The order b is 0, 1 or 2, the same in every row.
  negate,
  exp,
  log,  ///< NaN unless the argument is positive.
  sqrt,
  abs,
  logistic,
  log_logistic,
  normal_cdf,
  log_normal_cdf,
  inverse_mills,  ///< φ(a) / Φ(a), the slope of `log_normal_cdf`.
  is_missing,
  select,  ///< b where a is true and c where it is 0. The branch not taken does not matter.
};

/// A column, or one cache line of equal values that stands for every row.
struct Operand {
  const double* values = nullptr;
  bool uniform = false;
  bool is_borrowed = false;  ///< It is a stretch of a table, all finite, and lasts as long as the table does.
};

/// Operands that the operation does not use must still be readable. `result` may be one of the operands.
void apply(Operation operation, const std::array<Operand, 3>& operands, double* result, std::size_t rows);

}  // namespace logsum::kernels
