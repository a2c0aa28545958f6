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
    alternatives,  ///< The probability of each slot, and a logsum.
    levels,        ///< The probability of each level, which is e^-loss with that level observed.
    mean,          ///< The first index.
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

  explicit Family(Traits traits) : traits_(std::move(traits)) {}
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  virtual ~Family() = default;

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// With `Order::hessian` it either returns the curvature in its indices, or adds the weighted second derivatives to
  /// `hessian` itself. Both take the block's columns as constant. A family without natural units returns it.
  virtual kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                                   kernels::HalfMatrix& hessian) const = 0;

  /// The family of a single observation, which is what a prediction is about.
  [[nodiscard]] virtual const Family& of_one_pick() const { return *this; }

  /// For a family that predicts a mean: the outcome at the quantile `u`, given the indices.
  [[nodiscard]] virtual double quantile(std::span<const double> /*indices*/, double /*u*/) const { return NAN; }

 private:
  Traits traits_;
};

}  // namespace logsum
