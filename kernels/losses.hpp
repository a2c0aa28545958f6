// What a family is asked for a block, and what it answers.
#pragma once

#include "kernels/block.hpp"
#include "kernels/memory.hpp"

namespace logsum::kernels {

struct Nesting;

struct LossRequest {
  const Block& block;
  /// The indices by slot and row. In a choice they are utilities, and minus infinity where unavailable.
  const double* utility;
  std::span<const double> coordinates;  ///< Their values.
  Order order;
  bool wants_loss = true;  ///< If not, the loss and the logsum mean nothing, which saves a logarithm.
  const Nesting* nesting = nullptr;
};

/// Columns in the family's arena. Those from `residual` on need `Order::gradient`.
struct Losses {
  const double* loss = nullptr;         ///< Minus each row's log likelihood. NaN where it has none.
  const double* logsum = nullptr;       ///< Of a choice.
  const double* probability = nullptr;  ///< Of a choice, by slot and row.
  /// ∂loss / ∂index, by slot and row. A ragged block has it only with `Order::hessian`, times the rows' weights.
  const double* residual = nullptr;
  Columns slopes;  ///< What the residuals leave out of each row's gradient: that for λ and ln α, or all of it.
  /// With `Order::hessian`, unless the family adds the Hessian itself: h_jk = ∂²loss / ∂index_j ∂index_k, at
  /// `pair_of(j, k)`. Null stands for zeros.
  const double* const* curvature = nullptr;
};

/// The place of the slots j and k, which is not above j, in a lower triangle.
constexpr std::size_t pair_of(std::size_t j, std::size_t k) { return j * (j + 1) / 2 + k; }

/// Adds Σ h_jk x_j x_kᵀ, times the weights, for a block whose groups have one slot each.
void add_index_products(const Block& block, const double* const* curvature, Arena& arena, HalfMatrix& hessian);

}  // namespace logsum::kernels
