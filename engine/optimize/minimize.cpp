#include "engine/optimize/minimize.hpp"

#include <utility>

#include "engine/error.hpp"
#include "engine/optimize/quadratic.hpp"
#include "engine/optimize/schedule.hpp"
#include "engine/optimize/step_rule.hpp"
#include "engine/support/stopwatch.hpp"

namespace logsum::optimize {
namespace {

class Run {
 public:
  Run(const FiniteSum& sum, const Space& space, const Vector& start, const Settings& settings, const Observer& observe)
      : settings_(settings),
        observe_(observe),
        space_(space),
        objective_(space_),
        rule_(make_step_rule(settings.method, space)),
        sampler_(sum, settings.seed, rule_->needs_parts()),
        schedule_(make_schedule(settings, sampler_, space, *rule_)),
        last_defined_(start) {
    here_.x = start;
  }

  Outcome run() {
    try {
      outcome_.stop = iterate();
      if (outcome_.stop != Stop::converged && outcome_.stop != Stop::undefined_start) take_stock();
    } catch (const Interrupted&) {
      outcome_.stop = Stop::interrupted;
      if (!objective_.stage().is_whole) here_.loss = NAN;
    }
    outcome_.point = std::move(here_);
    outcome_.passes = objective_.passes();
    if (!objective_.stage().is_whole) outcome_.minibatch_seconds = stopwatch_.seconds();
    outcome_.full_batch_seconds = stopwatch_.seconds() - outcome_.minibatch_seconds;
    return std::move(outcome_);
  }

 private:
  Stop iterate() {
    enter(schedule_->first());
    for (int failures = 0;;) {
      if (!arrive()) return outcome_.iterations == 0 ? Stop::undefined_start : Stop::no_progress;
      const Stage& stage = objective_.stage();
      // A run this long has come far from its start, where a nonlinear term may have been of quite another size.
      if (space_.rescale && rule_->is_second_order() && stage.is_whole && outcome_.iterations % 25 == 24)
        space_.scale = space_.rescale(here_.x);
      const Outlook outlook = rule_->examine(here_, objective_);
      Schedule::Plan plan = stage.is_whole ? Schedule::Plan{} : schedule_->plan({here_, outlook, failures > 0});
      report(plan.improvement);
      foresee_end(outlook.decrement);
      if (stage.is_whole && (outlook.decrement < own_tolerance_ || failures > 0)) {
        if (rule_->is_second_order() && !outlook.curves_down) outcome_.decrement = outlook.decrement;
        if ((outcome_.decrement < tolerance || confirm(outlook)) && !leave_bound()) return Stop::converged;
        if (failures > 1) return Stop::no_progress;
        if (!here_.has(Order::gradient)) continue;
      }
      if (outcome_.epochs + stage.batch->share() > settings_.max_epochs * (1 + 1e-9)) return Stop::epoch_limit;

      const Check check = !plan.next                             ? Check(rule_->order(stage))
                          : plan.step == Schedule::Step::checked ? Check(Order::value)
                                                                 : Check();
      std::optional<Point> next =
          plan.step == Schedule::Step::none ? std::nullopt : rule_->step(here_, objective_, check);
      failures = next && next->x != here_.x && !(next->loss >= here_.loss) ? 0 : failures + 1;
      if (next) here_ = std::move(*next);
      ++outcome_.iterations;
      outcome_.epochs += stage.batch->share();
      if (plan.next) {
        enter(std::move(*plan.next));
        failures = 0;
      }
    }
  }

  void enter(Stage stage) {
    if (stage.is_whole) outcome_.minibatch_seconds = stopwatch_.seconds();
    objective_.enter(std::move(stage), here_.x);
    here_.loss = NAN;
  }

  /// Near an optimum Newton's method squares the decrement, times a factor that the last two give away.
  void foresee_end(double decrement) {
    const double fall = decrement / std::exchange(last_decrement_, decrement);
    objective_.expect_end(decrement * std::min(1.0, fall * fall) < tolerance || decrement * decrement < tolerance);
  }

  /// Evaluates what the rule still needs. An unchecked step may have left the function's domain; then it backs up.
  bool arrive() {
    const Order order = rule_->order(objective_.stage());
    for (int attempt = 0; !here_.has(order); ++attempt) {
      if (attempt > 0 && (attempt > 30 || here_.x == last_defined_)) return false;
      here_ = objective_.at(attempt == 0 ? here_.x : (here_.x + last_defined_) / 2, order);
    }
    last_defined_ = here_.x;
    return true;
  }

  /// Puts a rule's claim to have converged to the exact Hessian, and sends it on if that disagrees.
  bool confirm(const Outlook& claim) {
    if (!here_.has(Order::hessian)) here_ = objective_.at(here_.x, Order::hessian);
    if (!here_.has(Order::hessian)) return false;
    const Quadratic exact(objective_.space(), here_.x, here_.gradient, here_.hessian);
    outcome_.decrement = exact.decrement();
    if (exact.decrement() >= tolerance) {
      if (!rule_->is_second_order()) {
        own_tolerance_ = std::min(own_tolerance_, 0.5 * tolerance * claim.decrement / exact.decrement());
      }
      return false;
    }
    if (!exact.curves_down()) return true;
    // A saddle: leave it, unless the fall on offer is nothing but a flat ridge's rounding.
    std::optional<Point> lower = line_search(here_, exact.step(1), objective_, Order::value);
    if (!lower || lower->loss > here_.loss - tolerance) return true;
    here_ = std::move(*lower);
    outcome_.decrement = NAN;
    return false;
  }

  /// A saddle can lie on a bound too, as for a deviation that starts at a bound of 0. The slightest slope holds it
  /// there.
  bool leave_bound() {
    for (Index k = 0; k < here_.x.size() && !space_.is_convex; ++k) {
      if (!space_.holds(k, here_.x[k], here_.gradient[k])) continue;
      for (const double stride : {0.3, 0.1, 0.03}) {
        Vector x = here_.x;
        x[k] += (x[k] <= space_.lower[k] ? stride : -stride) / space_.scale[k];
        const double move = space_.clamp(x)[k] - here_.x[k];
        if (move * (here_.gradient[k] + 0.5 * move * here_.hessian(k, k)) > -tolerance) break;
        if (Point trial = objective_.at(space_.clamp(x), Order::value); trial.loss < here_.loss - tolerance) {
          here_ = std::move(trial);
          outcome_.decrement = NAN;
          return true;
        }
      }
    }
    return false;
  }

  /// Measures on the whole sum how far from an optimum a run that was cut short has ended.
  void take_stock() {
    if (Vector answer = rule_->answer(here_.x);
        !objective_.stage().is_whole || answer != here_.x || !here_.has(Order::hessian)) {
      const bool was_whole = objective_.stage().is_whole;
      here_ = {{}, std::move(answer)};
      if (!was_whole) enter(sampler_.whole());
      here_ = objective_.at(here_.x, Order::hessian);
    }
    if (!here_.has(Order::hessian)) return;
    const Quadratic exact(objective_.space(), here_.x, here_.gradient, here_.hessian);
    outcome_.decrement = exact.decrement();
    if (exact.decrement() < tolerance && !exact.curves_down() && !leave_bound()) outcome_.stop = Stop::converged;
  }

  void report(double improvement) const {
    if (!observe_) return;
    observe_({outcome_.iterations, outcome_.epochs, objective_.passes(), stopwatch_.seconds(),
              objective_.stage().batch->share(), here_.loss, improvement},
             here_.x);
  }

  const Stopwatch stopwatch_;
  const Settings& settings_;
  const Observer& observe_;
  Space space_;
  Objective objective_;
  std::unique_ptr<StepRule> rule_;
  Sampler sampler_;
  std::unique_ptr<Schedule> schedule_;
  Point here_;
  Vector last_defined_;
  double own_tolerance_ = tolerance;  ///< For the rule's own estimate of the decrement.
  double last_decrement_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome minimize(const FiniteSum& sum, const Space& space, const Vector& start, const Settings& settings,
                 const Observer& observe) {
  return Run(sum, space, start, settings, observe).run();
}

}  // namespace logsum::optimize
