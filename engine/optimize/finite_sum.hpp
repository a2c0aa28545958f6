// What the optimiser knows of a problem: a sum of losses over units, which it may sample.
#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "kernels/block.hpp"
#include "kernels/memory.hpp"

namespace logsum::optimize {

using kernels::Order;
using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

/// Each unit's own part in an evaluation.
struct UnitTerms {
  kernels::Buffer<double> losses;
  kernels::Buffer<double> gradients;  ///< One after another.
};

/// Derivatives that were not asked for are empty. The loss is not finite where the function is undefined.
struct Evaluation {
  double loss = NAN;
  Vector gradient;
  Matrix hessian;
  Matrix score_products;                     ///< See `Batch::evaluate_at_end`.
  std::shared_ptr<const UnitTerms> by_unit;  ///< Kept by a whole whose passes are dear, to save the errors one.

  [[nodiscard]] bool has(Order order) const {
    return std::isfinite(loss) &&
           (order == Order::value || (order == Order::gradient ? gradient.size() : hessian.size()) > 0);
  }
};

/// Some of the units, weighted to stand for all of them.
class Batch {
 public:
  virtual ~Batch() = default;
  [[nodiscard]] virtual Evaluation evaluate(const Vector& x, Order order) const = 0;
  /// With the Hessian, where the run is likely to end. The whole may then save the robust errors a pass of their own.
  [[nodiscard]] virtual Evaluation evaluate_at_end(const Vector& x) const { return evaluate(x, Order::hessian); }
  /// Its part of the work of the whole sum.
  [[nodiscard]] virtual double share() const = 0;
};

struct Sample {
  std::vector<std::uint32_t> units;  ///< Ascending.
  std::vector<double> weights;
  double precision = 1;  ///< For a simulated loss, the share of the draws to use.
};

/// Units to draw small samples from.
struct Pool {
  kernels::Buffer<std::uint32_t> units;  ///< Ascending.
  kernels::Buffer<double> weights;       ///< How many units each stands for.
  kernels::Buffer<double> importance;    ///< How much a sample would miss it.
};

/// What `--batch auto` needs to know of a sum, beyond what every schedule does.
class Divisible {
 public:
  virtual ~Divisible() = default;

  /// Of at least about `wanted` units.
  [[nodiscard]] virtual Pool pool(std::size_t wanted) const = 0;
  /// Batches that add up to the whole and cost nothing to make.
  [[nodiscard]] virtual std::vector<std::shared_ptr<const Batch>> parts(std::size_t count) const = 0;
  /// Of the whole with its Hessian, roughly, in multiply-adds.
  [[nodiscard]] virtual double cost() const = 0;
  /// The least `Sample::precision` worth using.
  [[nodiscard]] virtual double least_precision() const { return 1; }
};

/// Any number of runs may use one sum at once.
class FiniteSum {
 public:
  virtual ~FiniteSum() = default;

  [[nodiscard]] virtual std::size_t units() const = 0;
  /// Batch sizes count these. A unit has one or more.
  [[nodiscard]] virtual std::size_t rows() const = 0;
  [[nodiscard]] virtual std::shared_ptr<const Batch> whole() const = 0;
  [[nodiscard]] virtual std::shared_ptr<const Batch> subset(const Sample& sample) const = 0;
  /// Without it, `auto` takes the whole.
  [[nodiscard]] virtual const Divisible* divisible() const { return nullptr; }
};

/// One batch as a sum of its own, with a single unit.
class Indivisible : public FiniteSum {
 public:
  explicit Indivisible(std::shared_ptr<const Batch> batch) : batch_(std::move(batch)) {}

  [[nodiscard]] std::size_t units() const override { return 1; }
  [[nodiscard]] std::size_t rows() const override { return 1; }
  [[nodiscard]] std::shared_ptr<const Batch> whole() const override { return batch_; }
  [[nodiscard]] std::shared_ptr<const Batch> subset(const Sample& /*sample*/) const override { return batch_; }

 private:
  std::shared_ptr<const Batch> batch_;
};

/// The variables' limits and units.
struct Space {
  Vector lower;
  Vector upper;
  /// The root mean square change in a row's terms for a unit change in each variable. Steps are measured in it, so
  /// that the units of the data do not matter.
  Vector scale;
  double mass = 1;         ///< The total weight of the rows.
  bool is_convex = false;  ///< Whether the loss is, so that its quadratic model can be trusted further.

  /// The scale at another point, if it depends on the point.
  std::function<Vector(const Vector&)> rescale;

  [[nodiscard]] Vector clamp(const Vector& x) const { return x.cwiseMax(lower).cwiseMin(upper); }
  [[nodiscard]] double length(const Vector& step) const { return step.cwiseProduct(scale).norm(); }
  /// The order of the Hessian's diagonal.
  [[nodiscard]] Vector curvature() const { return mass * scale.cwiseAbs2(); }

  /// Whether a bound keeps the variable from going down the slope.
  [[nodiscard]] bool holds(Index variable, double value, double slope) const {
    return (value <= lower[variable] && slope >= 0) || (value >= upper[variable] && slope <= 0);
  }

  /// The gradient without the parts that bounds hold.
  [[nodiscard]] Vector free_slopes(const Vector& x, const Vector& gradient) const {
    return Vector::NullaryExpr(x.size(), [&](Index k) { return holds(k, x[k], gradient[k]) ? 0 : gradient[k]; });
  }
};

}  // namespace logsum::optimize
