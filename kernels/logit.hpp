// Choice probabilities of a block, and the derivatives of the loss, -ln P(chosen).
#pragma once

#include <optional>

#include "kernels/losses.hpp"

namespace logsum::kernels {

/// A link from a nest down to an alternative or to another nest.
struct Member {
  std::size_t index = 0;
  std::optional<std::size_t> log_share;  ///< The coordinate of ln α, unless α is 1.
};

struct Nest {
  std::optional<std::size_t> lambda;  ///< The coordinate of λ. The root has none.
  std::vector<Member> alternatives;
  std::vector<Member> nests;
};

/// A tree of nests, the root first and each nest before its members. An alternative may hang from several of them.
struct Nesting {
  std::vector<Nest> nests;
  std::size_t alternatives = 0;
  bool crossed = false;  ///< Whether one does.
  // A ragged block takes only nests below the root, each of consecutive alternatives, and every alternative in one.
};

/// With `Order::hessian`, these add to `hessian` the weighted second derivatives of the loss, taking the block's
/// columns as constant. Curvature of the utilities themselves is the caller's to add.
Losses logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian);
Losses nested_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian);

/// Adds Σ mass_j x_j x_jᵀ over the slots. `mass` is by slot and row.
void add_second_moments(const Block& block, const double* mass, Arena& arena, HalfMatrix& hessian);
/// Subtracts x̄ x̄ᵀ times each row's `weight`, where x̄ = Σ_j p_j x_j.
void subtract_mean_square(const Block& block, const double* probability, const double* weight, Arena& arena,
                          HalfMatrix& hessian);

/// A column by slot and row, times the block's weights.
const double* weighted(const Block& block, const double* values, Arena& arena);

/// Makes the logarithms in `count` stacked columns into shares that sum to 1 in each row, and writes ln of their sum.
void normalise_rows(double* columns, std::size_t count, std::size_t rows, double* log_sums);

/// Turns log likelihoods into weights that sum to 1, and returns the logarithm of the likelihoods' sum.
double normalise_likelihoods(double* values, std::size_t rows);

}  // namespace logsum::kernels
