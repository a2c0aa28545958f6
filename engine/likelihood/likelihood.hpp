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

struct Centring;

struct Simulation {
  std::size_t draws = 0;  ///< Plain ones, for each person.
  std::uint64_t seed = 0;
  std::vector<double> signs;  ///< Of each random variable: 1, or -1 where it has been flipped. Empty means all 1.
  std::shared_ptr<const Centring> centring = {};  ///< If there is one, its nodes take the place of the plain draws.
  std::uint64_t replication = 0;                  ///< Each is an independent set.
};

/// All that a likelihood is made of. It is cheap to make several on one design.
struct Setting {
  const Design& design;
  Simulation simulation = {};
  const std::atomic<bool>* interrupt = nullptr;
  /// By observation, multiplying the data's own. In a mixture, a person has that of their first. Empty means all 1.
  std::span<const double> weights = {};
  const Coordinates* coordinates = &design.coordinates();
};

class Likelihood : public optimize::FiniteSum, public optimize::Divisible {
 public:
  explicit Likelihood(Setting setting) : setting_(std::move(setting)) {}

  [[nodiscard]] const Design& design() const { return setting_.design; }
  [[nodiscard]] const Coordinates& coordinates() const { return *setting_.coordinates; }
  [[nodiscard]] std::size_t rows() const override { return design().observations().count; }

  [[nodiscard]] const Divisible* divisible() const override { return this; }
  [[nodiscard]] const std::atomic<bool>* interrupt() const { return setting_.interrupt; }

  /// Σ weight × (∂utility / ∂parameter)², over situations and indices.
  [[nodiscard]] virtual Vector sums_of_squares(const Vector& x) const = 0;

  /// Σ s sᵀ, the filling of the robust sandwich. With `clustered`, scores are first summed within the model's clusters.
  /// The point need not have been evaluated, but it may save a pass if it has.
  [[nodiscard]] virtual Matrix score_products(const optimize::Point& at, bool clustered) const = 0;

  [[nodiscard]] const Setting& setting() const { return setting_; }

 protected:
  void check_interrupt() const { logsum::check_interrupt(interrupt()); }
  [[nodiscard]] double extra_weight(std::size_t observation) const {
    return setting_.weights.empty() ? 1 : setting_.weights[observation];
  }

 private:
  Setting setting_;
};

std::unique_ptr<Likelihood> make_likelihood(const Setting& setting);
std::unique_ptr<Likelihood> make_closed_form(const Setting& setting);

/// The parameters' bounds, and their scales near `x`.
optimize::Space make_space(const Likelihood& likelihood, const Vector& x);

/// How many ways to split `work` multiply-adds, given that each part fills and joins `sums` numbers of its own.
std::size_t leaves_for(double work, std::size_t sums);

}  // namespace logsum
