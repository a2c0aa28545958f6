// The coefficients behind the normal distribution's tail.
#pragma once

#include <array>

namespace logsum::kernels {

/// With R(x) = Φ(-x) e^(x²/2), the function (1 + x) R(x) is nearly flat in t = (x - pivot) / (x + pivot).
inline constexpr double tail_pivot = 5;

/// Its Chebyshev approximation by powers of t, which is accurate to about 1e-15.
const std::array<double, 24>& tail_series();

}  // namespace logsum::kernels
