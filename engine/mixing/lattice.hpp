// Rank-1 lattices. Shifted at random, they give unbiased integrals whose error falls much faster than a sample's.
#pragma once

#include <Eigen/Core>

#include "kernels/draws.hpp"
#include "kernels/memory.hpp"

namespace logsum {

/// Nodes for standard normal variables.
struct Nodes {
  double* values;  ///< One variable's after another's, each padded to whole cache lines.
  double* log_weights;
};

/// `shape` is as in `kernels::shape_nodes`, or null for the standard normal itself. `mirrored` is as in
/// `kernels::Lattice`, and needs an even count.
Nodes make_nodes(std::size_t variables, std::size_t count, std::uint64_t seed, const double* shape,
                 kernels::Arena& arena, std::uint64_t mirrored = 0);

constexpr std::size_t shape_size(std::size_t variables) { return variables * (variables + 3) / 2; }

/// Only the lower triangle of the factor counts.
void write_shape(const Eigen::VectorXd& centre, const Eigen::MatrixXd& factor, double* shape);

struct Moments {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

/// Of values that lie as those of `Nodes` do, under weights that sum to 1.
Moments moments_of(const double* values, std::size_t variables, std::size_t rows, const double* weights,
                   kernels::Arena& arena);

/// Turns standard normal values into those with the same quantiles in the distribution.
void transform_to(kernels::Distribution distribution, double* values, std::size_t rows);

}  // namespace logsum
