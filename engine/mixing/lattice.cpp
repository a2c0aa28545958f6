#include "engine/mixing/lattice.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>

#include "engine/support/hash.hpp"
#include "kernels/elementwise.hpp"

namespace logsum {
namespace {

/// Dimension by dimension, the best of some multipliers by the worst-case error for smooth periodic functions.
std::vector<std::uint32_t> search_steps(std::size_t variables, std::size_t count) {
  const std::size_t tries = std::min(count, std::max<std::size_t>(12, (1 << 17) / count));
  const double importance = 1 / static_cast<double>(variables);
  std::vector<double> factors(count);
  for (std::size_t point = 0; point < count; ++point) {
    const double x = static_cast<double>(point) / static_cast<double>(count);
    factors[point] = 1 + importance * 2 * std::numbers::pi * std::numbers::pi * (x * x - x + 1.0 / 6);
  }
  std::vector<double> products(count, 1);
  const auto for_each_point = [&](std::size_t multiplier, const auto& visit) {
    for (std::size_t point = 0, place = 0; point < count; ++point) {
      visit(products[point], factors[place]);
      place += multiplier - (place + multiplier >= count ? count : 0);
    }
  };

  std::vector<std::uint32_t> steps;
  while (steps.size() < variables) {
    std::pair<double, std::size_t> best{HUGE_VAL, 1 % count};
    for (std::size_t attempt = 0; !steps.empty() && attempt < tries; ++attempt) {
      std::size_t multiplier = mix(steps.size(), attempt) % count;
      while (std::gcd(multiplier, count) != 1) multiplier = (multiplier + 1) % count;
      double error = 0;
      for_each_point(multiplier, [&](double product, double factor) { error += product * factor; });
      best = std::min(best, {error, multiplier});
    }
    for_each_point(best.second, [](double& product, double factor) { product *= factor; });
    steps.push_back(static_cast<std::uint32_t>((std::uint64_t{best.second} << 32) / count));
  }
  return steps;
}

std::span<const std::uint32_t> steps_for(std::size_t variables, std::size_t count) {
  static std::mutex mutex;
  static std::map<std::pair<std::size_t, std::size_t>, std::vector<std::uint32_t>> known;
  const std::scoped_lock lock(mutex);
  const auto [entry, is_new] = known.try_emplace({variables, count});
  if (is_new) entry->second = search_steps(variables, count);
  return entry->second;
}

}  // namespace

Nodes make_nodes(std::size_t variables, std::size_t count, std::uint64_t seed, const double* shape,
                 kernels::Arena& arena, std::uint64_t mirrored) {
  if (count % 2 != 0) mirrored = 0;
  auto* shifts = arena.allocate<std::uint32_t>(variables);
  for (std::size_t variable = 0; variable < variables; ++variable)
    shifts[variable] = static_cast<std::uint32_t>(mix(seed, variable));
  // Nodes that reach well past a posterior find what its moments miss. That costs a little evenness of the weights in
  // each dimension, which adds up over many.
  const auto size = static_cast<double>(variables);
  const double linear = 1 + 0.6 / std::sqrt(std::max(3.0, size));
  const double cubic = 0.35 / std::max(1.0, size);
  const kernels::Lattice lattice{steps_for(variables, mirrored != 0 ? count / 2 : count), shifts,  linear, cubic, shape,
                                 shape != nullptr ? shape + variables : nullptr,          mirrored};
  const std::size_t rows = kernels::round_up(count);
  const Nodes nodes{arena.allocate(variables * rows), arena.allocate(rows)};
  kernels::make_nodes(lattice, count, rows, nodes.values, nodes.log_weights);
  return nodes;
}

void transform_to(kernels::Distribution distribution, double* values, std::size_t rows) {
  if (distribution == kernels::Distribution::normal) return;
  const kernels::Operand normal{values};
  kernels::apply(kernels::Operation::normal_cdf, {normal, normal, normal}, values, rows);
  for (double& value : std::span(values, rows)) {
    value = 2 * value - 1;
    if (distribution == kernels::Distribution::triangular)
      value = std::copysign(1 - std::sqrt(1 - std::abs(value)), value);
  }
}

}  // namespace logsum
