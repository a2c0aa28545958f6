// How to move from a point: the `--method` of the command line.
#pragma once

#include <string>
#include <vector>

#include "engine/optimize/objective.hpp"

namespace logsum::optimize {

/// What a rule makes of a point.
struct Outlook {
  double decrement;          ///< Its estimate of gᵀH⁻¹g.
  bool curves_down = false;  ///< Known only with the exact Hessian.
};

/// What to compute at the end of a step. Nothing, when the schedule trusts the step and is about to change batches.
using Check = std::optional<Order>;

class StepRule {
 public:
  virtual ~StepRule() = default;

  /// What it needs of each point in the objective's current stage.
  [[nodiscard]] virtual Order order(const Stage& stage) const = 0;
  /// Called once for each point, which lives until the `step` that may follow.
  virtual Outlook examine(const Point& here, const Objective& objective) = 0;
  /// The next point, or nothing if the loss will not fall.
  virtual std::optional<Point> step(const Point& here, Objective& objective, Check check) = 0;

  /// Whether it always works from the exact Hessian.
  [[nodiscard]] virtual bool is_second_order() const { return false; }
  /// Whether it remembers a gradient for each batch, so that batches must come from a fixed partition.
  [[nodiscard]] virtual bool needs_parts() const { return false; }
  /// Its best guess when the run is cut short at `x`.
  [[nodiscard]] virtual Vector answer(const Vector& x) const { return x; }
};

const std::vector<std::string>& method_names();
std::unique_ptr<StepRule> make_step_rule(const std::string& method, const Space& space);

// One for each file of rules.
std::unique_ptr<StepRule> make_trust_region();
std::unique_ptr<StepRule> make_newton();
std::unique_ptr<StepRule> make_bfgs(const Space& space, bool starts_as_newton);
std::unique_ptr<StepRule> make_gradient_descent();
std::unique_ptr<StepRule> make_stochastic_gradient(const std::string& method, const Space& space);
const std::vector<std::string>& stochastic_gradient_names();

/// No step is longer than this, so that a flat region cannot throw a run far out.
double longest_step(const Space& space, const Vector& x);

/// One of the first two trials of a step nearly always stands, so they get all that the next iteration needs.
inline Order order_for(int attempt, Order wanted) { return attempt < 2 ? wanted : Order::value; }

/// Whether the loss fell by at least `required`, allowing for rounding.
bool has_fallen(const Point& from, const Point& to, double required);

/// The first point along `direction` that lowers the loss enough, with what `check` asks of it.
std::optional<Point> line_search(const Point& here, const Vector& direction, Objective& objective, Check check);

/// The decrement if the Hessian were diagonal and of the order of `Space::curvature`.
Outlook outlook_from_gradient(const Point& here, const Space& space);

}  // namespace logsum::optimize
