// A family turns a few indices, such as utilities or a mean and a scale, into a loss and its derivatives. It knows no
// data: it sees only blocks of indices, whether their lanes are situations or draws.
#pragma once

#include <cmath>
#include <memory>
#include <string>

#include "kernels/losses.hpp"

namespace logsum {

class Family {
 public:
  /// What a prediction gives.
  enum class Predicts : std::uint8_t {
    nothing,
    alternatives,  ///< The probability that each slot is picked first, and a logsum, by the logit and its nests.
    levels,        ///< The probability of each level, which is e^-loss with that level observed.
    mean,          ///< The first index.
    amounts,       ///< Its `demand`.
  };

  /// What the rest of the engine may assume. Each flag is false unless the family says so.
  struct Traits {
    std::string name;
    Predicts predicts = Predicts::nothing;
    bool ignores_common_shift = false;  ///< Adding one number to all indices changes no loss.
    bool has_natural_units = false;     ///< A change of 1 in an index matters about as much as in a utility.
    bool is_plain_logit = false;        ///< Which has faster paths, such as ragged blocks.
    double effort = 2;                  ///< Of a pass, roughly, against a plain logit's on the same columns.
  };

  /// A frame of goods. Each lane is a situation or, if they `are_draws`, a draw of one situation's tastes.
  struct Market {
    std::size_t lanes;
    bool are_draws;
    std::span<const std::uint64_t> seeds;     ///< By situation.
    std::span<const std::size_t> goods;       ///< Which each slot is, so that it keeps its errors in a scenario.
    std::span<const double* const> measures;  ///< The family's own, each by slot and lane.
    std::size_t errors;                       ///< To draw for each situation, unless the lanes are draws.
    bool values_return;                       ///< The surplus is that of going back from the scenario to the base.
  };

  /// Means over the errors.
  struct Demand {
    const double* amounts = nullptr;        ///< By slot and lane,
    const double* participation = nullptr;  ///< like this.
    const double* surplus = nullptr;        ///< By lane, if the measures have a base.
  };

  explicit Family(Traits traits) : traits_(std::move(traits)) {}
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// With `Order::hessian` it either returns the curvature in its indices, or adds the weighted second derivatives to
  /// `hessian` itself. Both take the block's columns as constant. A family without natural units returns it.
  virtual kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                                   kernels::HalfMatrix& hessian) const = 0;

  /// For a family that predicts a mean: the outcome at the quantile `u`, given the indices.
  [[nodiscard]] virtual double quantile(std::span<const double> /*indices*/, double /*u*/) const { return NAN; }

  /// For a family that predicts amounts.
  [[nodiscard]] virtual Demand demand(const Market& /*market*/, kernels::Arena& /*arena*/) const { return {}; }

 private:
  Traits traits_;
};

}  // namespace logsum
