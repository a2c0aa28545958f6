// Quasi-random draws and lattice nodes, made as they are needed.
#pragma once

#include <cstdint>
#include <span>

namespace logsum::kernels {

enum class Distribution : std::uint8_t { normal, uniform, triangular };

/// Flips the bits of `scramble` in each 32-bit fraction of `points`, which keeps a Sobol sequence's evenness, and
/// maps the result through the distribution's inverse, times `sign`. Uniform and triangular span -1 to 1.
void make_draws(Distribution distribution, std::span<const std::uint32_t> points, std::uint32_t scramble, double sign,
                double* result);

/// A rank-1 lattice, shifted, and how it is spread over the standard normal distribution.
struct Lattice {
  std::span<const std::uint32_t> steps;  ///< By dimension, as 32-bit fractions,
  const std::uint32_t* shifts;           ///< like these.
  /// Each normal quantile t becomes t (linear + cubic t²). These heavy tails make the integrand periodic and smooth.
  double linear;
  double cubic;
  /// A bit for each of the first dimensions. If any is set, each point comes twice, the second time mirrored in those.
  std::uint64_t mirrored = 0;
};

/// Writes `rows` nodes of each dimension in turn. Summed over `count` of them, the weights integrate a function against
/// the standard normal density.
void make_nodes(const Lattice& lattice, std::size_t count, std::size_t rows, double* nodes, double* log_weights);

inline constexpr std::size_t most_shaped = 40;

/// Makes each node of `size` dimensions, at most that many, a centre plus a factor times the node. `shape` is that
/// centre and then that factor, which is lower triangular, row after row without the zeros. Unless they are null, the
/// log weights change so that they go on integrating against the standard normal density.
void shape_nodes(const double* shape, std::size_t size, std::size_t rows, double* nodes, double* log_weights);

/// Replaces standard normal nodes by `moved`, and changes their log weights as the density does, less `log_volume`.
void move_normal(double* nodes, const double* moved, double log_volume, double* log_weights, std::size_t rows);

}  // namespace logsum::kernels
