#include "kernels/normal_tail.hpp"

#include <cmath>
#include <numbers>
#include <utility>

namespace logsum::kernels {
namespace {

constexpr long double pi = std::numbers::pi_v<long double>;

/// R(x), by Laplace's continued fraction where the exponential would lose digits.
long double scaled_tail(long double x) {
  if (x < 4) return std::erfc(x / std::sqrt(2.0L)) * std::exp(x * x / 2) / 2;
  long double fraction = x;
  for (int term = 80; term > 0; --term) fraction = x + term / fraction;
  return 1 / (fraction * std::sqrt(2 * pi));
}

}  // namespace

const std::array<double, 24>& tail_series() {
  static const auto series = [] {
    constexpr int nodes = 32;
    std::array<double, 24> coefficients{};
    for (int node = 0; node < nodes; ++node) {
      const long double t = std::cos(pi * (node + 0.5L) / nodes);
      const long double x = tail_pivot * (1 + t) / (1 - t);
      const long double value = (1 + x) * scaled_tail(x) * 2 / nodes;
      long double polynomial = 1;
      long double before = t;  // T_(-1), which starts Chebyshev's recurrence.
      for (double& coefficient : coefficients) {
        coefficient += static_cast<double>(value * polynomial);
        before = std::exchange(polynomial, 2 * t * polynomial - before);
      }
    }
    coefficients[0] /= 2;
    return coefficients;
  }();
  return series;
}

}  // namespace logsum::kernels
