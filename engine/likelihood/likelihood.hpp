// A model's loss, minus its log likelihood, as a finite sum for the optimiser and with the scores for inference.
#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "engine/design/design.hpp"
#include "engine/error.hpp"
#include "engine/likelihood/chain_rule.hpp"
#include "engine/optimize/objective.hpp"

namespace logsum {

struct Simulation {
  std::size_t draws = 0;
  std::uint64_t seed = 0;
  std::vector<double> signs;  ///< Of each random variable: 1, or -1 where it has been flipped. Empty means all 1.
};

class Likelihood : public optimize::FiniteSum, public optimize::Divisible {
 public:
  Likelihood(const Design& design, const std::atomic<bool>* interrupt) : design_(design), interrupt_(interrupt) {}

  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] std::size_t rows() const override { return design_.situations().count; }

  [[nodiscard]] const Divisible* divisible() const override { return this; }
  [[nodiscard]] const std::atomic<bool>* interrupt() const { return interrupt_; }

  /// Σ weight × (∂utility / ∂parameter)², over situations and alternatives.
  [[nodiscard]] virtual Vector sums_of_squares(const Vector& x) const = 0;

  /// Σ s sᵀ, the filling of the robust sandwich. With `clustered`, scores are first summed within the model's clusters.
  /// The point need not have been evaluated, but it may save a pass if it has.
  [[nodiscard]] virtual Matrix score_products(const optimize::Point& at, bool clustered) const = 0;

  /// What changes from one set of draws to the next.
  struct Noise {
    double log_likelihood;  ///< Its standard deviation.
    Matrix score_products;  ///< The part of those without clusters that is noise.
  };

  [[nodiscard]] virtual std::optional<Noise> simulation_noise(const optimize::Point& /*at*/) const {
    return std::nullopt;
  }

 protected:
  void check_interrupt() const { logsum::check_interrupt(interrupt_); }

 private:
  const Design& design_;
  const std::atomic<bool>* interrupt_;
};

std::unique_ptr<Likelihood> make_likelihood(const Design& design, const Simulation& simulation,
                                            const std::atomic<bool>* interrupt = nullptr);
std::unique_ptr<Likelihood> make_closed_form(const Design& design, const std::atomic<bool>* interrupt);
std::unique_ptr<Likelihood> make_mixed(const Design& design, const Simulation& simulation,
                                       const std::atomic<bool>* interrupt);

/// The parameters' bounds, and their scales near `x`.
optimize::Space make_space(const Likelihood& likelihood, const Vector& x);

/// How many ways to split `work` multiply-adds, given that each part fills and joins `sums` numbers of its own.
std::size_t leaves_for(double work, std::size_t sums);

}  // namespace logsum
