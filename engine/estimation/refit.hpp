// Fitting an estimated model again under other weights, on the blocks that are already packed.
#pragma once

#include "engine/estimation/refinement.hpp"
#include "engine/inference/curvature.hpp"

namespace logsum {

/// The Hessian over the parameters that no bound holds.
Curvature curvature_at(const optimize::Point& point, const optimize::Space& space);

/// BFGS from a known `inverse` of the Hessian, which it updates. Parameters whose rows are 0 there stay still. It ends
/// at a Newton decrement below `goal` with one more step, whose fall in the loss it takes on trust. It gives nothing if
/// the optimum is too far off for that, or on other bounds.
std::optional<optimize::Point> descend_nearby(const optimize::Batch& batch, const optimize::Space& space, Vector x,
                                              Matrix& inverse, double goal);

struct Refit {
  Vector x;
  std::string failure;  ///< Empty at an identified optimum.
};

class Refitter {
 public:
  /// The solution must have a Hessian. In a mixture, the nodes stay as they are there.
  Refitter(const Problem& problem, const Solution& solution);

  [[nodiscard]] const Design& design() const { return problem_.design; }
  [[nodiscard]] const optimize::Space& space() const { return problem_.space; }
  [[nodiscard]] const Vector& optimum() const { return optimum_; }
  /// The weights are by observation, and must outlive it.
  [[nodiscard]] std::unique_ptr<Likelihood> weighted(std::span<const double> weights) const;

  using Weights = std::function<kernels::Buffer<double>(std::size_t number)>;
  /// Fits side by side under `count` sets of weights. After an interrupt there are fewer. `what` names one of them.
  [[nodiscard]] std::vector<Refit> fit_each(std::size_t count, const Weights& weights, std::string_view what,
                                            const Options& options) const;

 private:
  [[nodiscard]] Refit fit(std::span<const double> weights) const;
  [[nodiscard]] Refit fit_afresh(const Likelihood& likelihood) const;

  const Problem& problem_;
  Setting setting_;
  Vector optimum_;
  Matrix inverse_;
};

/// As `estimate`, on the caller's threads. If that reaches an identified optimum, it then calls `go_on`.
Results estimate_and_refit(const Model& model, const Table& table, const Options& options,
                           const std::function<void(const Refitter&, Results&)>& go_on);

}  // namespace logsum
