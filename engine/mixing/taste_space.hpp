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
  /// Adds each draw's gradient g, once all situations are in.
  void add_scores(kernels::ColumnSum& scores);
  /// After that, adds the weighted sum of the second derivatives, less that of g gᵀ if `with_products`.
  void add_hessian(const double* weights, bool with_products, kernels::HalfMatrix& hessian);

 private:
  /// Sums of columns, each times a factor that differs from sum to sum. They are added a few at a time, as a product of
  /// matrices.
  class Sums {
   public:
    Sums(std::size_t count, std::size_t lanes, kernels::Arena& arena);

    /// A column and its factors, for the caller to fill.
    std::pair<double*, double*> next();
    /// By sum and lane.
    double* totals();

   private:
    static constexpr std::size_t most_waiting = 32;

    std::size_t count_;
    std::size_t lanes_;
    double* totals_;
    std::size_t waiting_ = 0;
    double* columns_;
    double* factors_;
  };

  void read_attributes(std::size_t slots);

  const DrawFrames& frames_;
  std::size_t lanes_;
  kernels::Arena& arena_;
  bool wants_hessian_;
  std::span<std::size_t> coordinates_;  ///< Of the coefficients that move.
  std::size_t* positions_;              ///< Among those, by coordinate.
  double* attributes_;                  ///< Of the current situation, by slot and coefficient.
  Sums gradients_;                      ///< By coefficient.
  Sums hessians_;                       ///< By pair of coefficients.
};

}  // namespace logsum
