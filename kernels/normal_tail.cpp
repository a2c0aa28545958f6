#include "kernels/normal_tail.hpp"

#include <algorithm>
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

using Series = std::array<long double, 24>;

Series chebyshev_coefficients() {
  constexpr int nodes = 32;
  Series coefficients{};
  for (int node = 0; node < nodes; ++node) {
    const long double t = std::cos(pi * (node + 0.5L) / nodes);
    const long double x = tail_pivot * (1 + t) / (1 - t);
    const long double value = (1 + x) * scaled_tail(x) * 2 / nodes;
    long double polynomial = 1;
    long double before = t;  // T_(-1), which starts Chebyshev's recurrence.
    for (long double& coefficient : coefficients) {
      coefficient += value * polynomial;
      before = std::exchange(polynomial, 2 * t * polynomial - before);
    }
  }
  coefficients[0] /= 2;
  return coefficients;
}

/// The coefficients fall faster than those of the polynomials grow, so nothing cancels.
std::array<double, 24> by_powers(const Series& chebyshev) {
  Series sum{};
  Series polynomial{1};
  Series before{0, 1};
  for (const long double coefficient : chebyshev) {
    Series next{};
    for (std::size_t power = 0; power < sum.size(); ++power) {
      sum[power] += coefficient * polynomial[power];
      next[power] = (power > 0 ? 2 * polynomial[power - 1] : 0) - before[power];
    }
    before = std::exchange(polynomial, next);
  }
  std::array<double, 24> rounded{};
  std::ranges::copy(sum, rounded.begin());
  return rounded;
}

}  // namespace

const std::array<double, 24>& tail_series() {
  static const auto series = by_powers(chebyshev_coefficients());
  return series;
}

}  // namespace logsum::kernels
