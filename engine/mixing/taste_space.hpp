// A logit's derivatives under each draw, summed over a person's situations by coefficient and only then mapped to the
// parameters. A full Cholesky factor then costs little more than independent tastes.
//
// By coefficient, a situation's Hessian is Σ p_j p_k (x_j - x_k)(x_j - x_k)ᵀ over its pairs of alternatives.
#pragma once

#include "engine/mixing/draw_frames.hpp"

namespace logsum {

class TasteSpace {
 public:
  /// Whether the model is one for which this works and pays.
  static bool suits(const Design& design, const Coordinates& layout);

  /// For one stretch of draws, whose tastes the frames have.
  TasteSpace(const DrawFrames& frames, const ChainRule& point, std::size_t lanes, kernels::Arena& arena);

  /// Adds the frames' current situation.
  void add(const Frame& frame, const double* probabilities);
  /// Adds each draw's gradient and, unless `hessian` is empty, the second derivatives times the weights.
  void finish(const double* weights, kernels::ColumnSum& scores, kernels::HalfMatrix& hessian);

 private:
  static constexpr std::size_t most_pairs = 32;

  void add_waiting_pairs();
  void add_hessian(const double* weights, kernels::HalfMatrix& hessian);

  const DrawFrames& frames_;
  std::size_t lanes_;
  kernels::Arena& arena_;
  bool wants_hessian_;
  std::span<std::size_t> coordinates_;  ///< Of the coefficients that move.
  std::size_t* positions_;              ///< Among those, by coordinate.
  double* gradients_;                   ///< By coefficient and lane.
  double* hessians_;                    ///< By pair of coefficients and lane.
  double* attributes_;                  ///< Of the current situation, by slot and coefficient.

  std::size_t pairs_ = 0;  ///< Of alternatives, that are not yet in `hessians_`.
  double* pair_weights_;
  double* differences_;
};

}  // namespace logsum
