#include "engine/mixing/lattice.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numbers>
#include <numeric>

#include "engine/support/hash.hpp"
#include "kernels/combinations.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/logit.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

/// In fewer dimensions a lattice is so even that there is nothing to calibrate.
constexpr std::size_t least_calibrated = 3;
constexpr std::size_t least_nodes_per_moment = 2;
/// In more, the unevenness of the weights that comes with far-reaching nodes costs more than they find.
constexpr std::size_t most_far_reaching = 4;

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

/// Moves and scales the nodes a little, so that their total weight, mean and covariance are exactly the normal's. What
/// is left of the error is then only that of how far a posterior is from normal.
void calibrate(const Nodes& nodes, std::size_t variables, std::size_t rows, kernels::Arena& arena) {
  double* weights = arena.copy(std::span(nodes.log_weights, rows)).data();
  const double log_total = kernels::normalise_likelihoods(weights, rows);
  const auto [mean, covariance] = moments_of(nodes.values, variables, rows, weights, arena);
  const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
  if (cholesky.info() != Eigen::Success) return;
  const Eigen::MatrixXd whitening = cholesky.matrixL().solve(Eigen::MatrixXd::Identity(mean.size(), mean.size()));
  double* shape = arena.allocate(shape_size(variables));
  write_shape(-whitening * mean, whitening, shape);
  kernels::shape_nodes(shape, variables, rows, nodes.values, nullptr);
  for (double& log_weight : std::span(nodes.log_weights, rows)) log_weight -= log_total;
}

}  // namespace

Nodes make_nodes(std::size_t variables, std::size_t count, std::uint64_t seed, const double* shape,
                 kernels::Arena& arena, std::uint64_t mirrored) {
  if (count % 2 != 0) mirrored = 0;
  auto* shifts = arena.allocate<std::uint32_t>(variables);
  for (std::size_t variable = 0; variable < variables; ++variable)
    shifts[variable] = static_cast<std::uint32_t>(mix(seed, variable));
  // Nodes that reach well past a posterior find what its moments miss. With mirrored variables, the posterior may also
  // drift far before they are centred again.
  const auto size = static_cast<double>(variables);
  const double reach = variables <= most_far_reaching || mirrored != 0 ? 1 : 0.55;
  const double linear = 1 + reach * 0.6 / std::sqrt(std::max(3.0, size));
  const double cubic = reach * 0.35 / std::max(1.0, size);
  const kernels::Lattice lattice{steps_for(variables, mirrored != 0 ? count / 2 : count), shifts, linear, cubic,
                                 mirrored};
  const std::size_t rows = kernels::round_up(count);
  const Nodes nodes{arena.allocate(variables * rows), arena.allocate(rows)};
  kernels::make_nodes(lattice, count, rows, nodes.values, nodes.log_weights);
  // Calibration has a slight bias, which an optimiser would follow far along the flat likelihood of a mirrored
  // variable.
  const bool suits_calibration = variables >= least_calibrated && variables <= kernels::most_shaped;
  if (mirrored == 0 && suits_calibration && count >= least_nodes_per_moment * shape_size(variables))
    calibrate(nodes, variables, rows, arena);
  if (shape != nullptr) kernels::shape_nodes(shape, variables, rows, nodes.values, nodes.log_weights);
  return nodes;
}

Moments moments_of(const double* values, std::size_t variables, std::size_t rows, const double* weights,
                   kernels::Arena& arena) {
  const std::span columns(arena.allocate<kernels::Column>(variables), variables);
  for (std::size_t j = 0; j < variables; ++j) columns[j] = {values + j * rows, j};
  const auto size = static_cast<Eigen::Index>(variables);
  Moments moments{Eigen::VectorXd::Zero(size), Eigen::MatrixXd(size, size)};
  kernels::HalfMatrix products(variables);
  kernels::add_cross_product(columns, weights, rows, products);
  kernels::add_dot_products(columns, weights, rows, moments.mean.data());
  products.write_sum(moments.covariance.data());
  moments.covariance.noalias() -= moments.mean * moments.mean.transpose();
  return moments;
}

void write_shape(const Eigen::VectorXd& centre, const Eigen::MatrixXd& factor, double* shape) {
  shape = std::ranges::copy(centre, shape).out;
  for (Eigen::Index i = 0; i < centre.size(); ++i) shape = std::ranges::copy(factor.row(i).head(i + 1), shape).out;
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
