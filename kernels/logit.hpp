// Choice probabilities of a block, and the derivatives of the loss, -ln P(chosen).
#pragma once

#include <optional>

#include "kernels/block.hpp"
#include "kernels/memory.hpp"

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
};

struct ChoiceProblem {
  const Block& block;
  const double* utility;                ///< By slot and row; minus infinity where the alternative is unavailable.
  std::span<const double> coordinates;  ///< Their values.
  Order order;
  bool wants_loss = true;  ///< If not, the loss and the logsum mean nothing, which saves a logarithm.
};

/// Columns in the kernel's arena. Those from `residual` on need `Order::gradient`.
struct Choices {
  const double* loss = nullptr;
  const double* logsum = nullptr;
  const double* probability = nullptr;  ///< By slot and row.
  const double* residual = nullptr;     ///< ∂loss / ∂utility, by slot and row. A ragged block has none.
  Columns slopes;  ///< What the residuals leave out of each row's gradient: that for λ and ln α, or all of it.
};

/// With `Order::hessian`, these add to `hessian` the weighted second derivatives of the loss, taking the block's
/// columns as constant. Curvature of the utilities themselves is the caller's to add.
Choices logit(const ChoiceProblem& problem, Arena& arena, HalfMatrix& hessian);
Choices nested_logit(const ChoiceProblem& problem, const Nesting& nesting, Arena& arena, HalfMatrix& hessian);

/// A column by slot and row, times the block's weights.
const double* weighted(const Block& block, const double* values, Arena& arena);

/// Turns log likelihoods into weights that sum to 1, and returns the logarithm of the likelihoods' sum.
double normalise_likelihoods(double* values, std::size_t rows);

}  // namespace logsum::kernels
