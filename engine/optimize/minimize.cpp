#include "engine/optimize/minimize.hpp"

#include <utility>

#include "engine/error.hpp"
#include "engine/optimize/quadratic.hpp"
#include "engine/optimize/ridge.hpp"
#include "engine/optimize/schedule.hpp"
#include "engine/optimize/step_rule.hpp"
#include "engine/support/stopwatch.hpp"

namespace logsum::optimize {
namespace {

constexpr std::size_t steps_between_reviews = 8;
constexpr std::size_t reviews_between_rescalings = 3;

class Run {
 public:
  Run(const FiniteSum& sum, const Space& space, Point start, const Settings& settings, const Observer& observe,
      double goal)
      : settings_(settings),
        goal_(goal),
        scale_at_start_(space.scale),
        observe_(observe),
        space_(space),
        objective_(space_),
        rule_(make_step_rule(settings.method, space)),
        sampler_(sum, settings.seed, rule_->needs_parts()),
        schedule_(make_schedule(settings, sampler_, space, *rule_, goal)),
        here_(std::move(start)),
        last_defined_(here_.x),
        own_tolerance_(goal) {}

  Outcome run() {
    try {
      outcome_.stop = iterate();
      if (outcome_.stop != Stop::converged && outcome_.stop != Stop::undefined_start) take_stock();
    } catch (const Interrupted&) {
      outcome_.stop = Stop::interrupted;
      if (!objective_.stage().is_whole) here_.loss = NAN;
    }
    outcome_.point = std::move(here_);
    outcome_.last_undefined = objective_.last_undefined();
    outcome_.passes = objective_.passes();
    if (!objective_.stage().is_whole) outcome_.minibatch_seconds = stopwatch_.seconds();
    outcome_.full_batch_seconds = stopwatch_.seconds() - outcome_.minibatch_seconds;
    return std::move(outcome_);
  }

 private:
  Stop iterate() {
    const double known_loss = here_.loss;
    enter(schedule_->first());
    if (objective_.stage().is_whole) here_.loss = known_loss;
    for (;;) {
      if (!arrive()) return outcome_.iterations == 0 ? Stop::undefined_start : Stop::no_progress;
      const Stage& stage = objective_.stage();
      const Outlook outlook = rule_->examine(here_, objective_);
      Schedule::Plan plan = stage.is_whole ? Schedule::Plan{} : schedule_->plan({here_, outlook, failures_ > 0});
      report(plan.improvement);
      foresee_end(outlook.decrement);

      const bool may_be_done = outlook.decrement < own_tolerance_ || failures_ > 0;
      if (stage.is_whole && may_be_done) {
        if (is_at_minimum(outlook)) return Stop::converged;
        if (failures_ > 1) return Stop::no_progress;
        const bool has_moved = !here_.has(Order::gradient);
        if (has_moved) continue;
      }
      if (outcome_.epochs + stage.batch->share() > settings_.max_epochs * (1 + 1e-9)) return Stop::epoch_limit;

      step(plan);
      if (plan.next) {
        enter(std::move(*plan.next));
      } else if (stage.is_whole && space_.rescale && outcome_.iterations % steps_between_reviews == 0) {
        review();
      }
    }
  }

  void enter(Stage stage) {
    if (stage.is_whole) outcome_.minibatch_seconds = stopwatch_.seconds();
    objective_.enter(std::move(stage), here_.x);
    here_.loss = NAN;
    failures_ = 0;
  }

  /// On a batch that stays, the end of a step is the next point. On one that is left, the loss is all that matters.
  [[nodiscard]] Check check_for(const Schedule::Plan& plan) const {
    if (!plan.next) return rule_->order(objective_.stage());
    return plan.step == Schedule::Step::checked ? Check(Order::value) : Check();
  }

  void step(const Schedule::Plan& plan) {
    std::optional<Point> next;
    if (plan.step != Schedule::Step::none) next = rule_->step(here_, objective_, check_for(plan));
    const bool has_moved = next && next->x != here_.x;
    const bool has_risen = next && next->loss >= here_.loss;  // The loss after an unchecked step is unknown.
    failures_ = has_moved && !has_risen ? 0 : failures_ + 1;
    if (next) here_ = std::move(*next);
    ++outcome_.iterations;
    outcome_.epochs += objective_.stage().batch->share();
  }

  /// A long run has come far from its start, where a nonlinear term may have been of quite another size.
  void review() {
    if (!here_.has(Order::value)) return;
    const Vector scale = space_.rescale(here_.x);
    const bool is_due = outcome_.iterations % (steps_between_reviews * reviews_between_rescalings) == 0;
    if (is_due && rule_->is_second_order()) space_.scale = scale;
    cross_ridge(find_slide(scale_at_start_, scale, 3));
  }

  /// A run that slides along a ridge never reaches its end, though the loss goes on falling beyond it.
  void cross_ridge(const Slide& slide) {
    if (!slide) return;
    Point beyond = objective_.at(space_.clamp(slide.mirror(here_.x)), Order::value);
    if (beyond.loss < here_.loss) here_ = std::move(beyond);
  }

  /// If not, it may have moved on to a lower point.
  bool is_at_minimum(const Outlook& outlook) {
    if (rule_->is_second_order() && !outlook.curves_down) outcome_.decrement = outlook.decrement;
    const bool is_stationary = outcome_.decrement < goal_ || confirm(outlook);
    return is_stationary && !leave_bound();
  }

  /// Near an optimum Newton's method squares the decrement, times a factor that the last two give away.
  void foresee_end(double decrement) {
    const double fall = decrement / std::exchange(last_decrement_, decrement);
    objective_.expect_end(decrement * std::min(1.0, fall * fall) < goal_ || decrement * decrement < goal_);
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
    if (exact.decrement() >= goal_) {
      if (!rule_->is_second_order()) {
        own_tolerance_ = std::min(own_tolerance_, 0.5 * goal_ * claim.decrement / exact.decrement());
      }
      return false;
    }
    if (!exact.curves_down()) return true;
    // A saddle: leave it, unless the fall on offer is nothing but a flat ridge's rounding.
    std::optional<Point> lower = line_search(here_, exact.step(1), objective_, Order::value);
    if (!lower || lower->loss > here_.loss - goal_) return true;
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
        if (move * (here_.gradient[k] + 0.5 * move * here_.hessian(k, k)) > -goal_) break;
        if (Point trial = objective_.at(space_.clamp(x), Order::value); trial.loss < here_.loss - goal_) {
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
    if (exact.decrement() < goal_ && !exact.curves_down() && !leave_bound()) outcome_.stop = Stop::converged;
  }

  void report(double improvement) const {
    if (!observe_) return;
    observe_({outcome_.iterations, outcome_.epochs, objective_.passes(), stopwatch_.seconds(),
              objective_.stage().batch->share(), here_.loss, improvement},
             here_.x);
  }

  const Stopwatch stopwatch_;
  const Settings& settings_;
  double goal_;
  const Vector& scale_at_start_;
  const Observer& observe_;
  Space space_;
  Objective objective_;
  std::unique_ptr<StepRule> rule_;
  Sampler sampler_;
  std::unique_ptr<Schedule> schedule_;
  Point here_;
  Vector last_defined_;
  double own_tolerance_;  ///< For the rule's own estimate of the decrement.
  double last_decrement_ = 0;
  int failures_ = 0;  ///< Steps in a row, on this batch, that have not lowered the loss.
  Outcome outcome_;
};

}  // namespace

Outcome minimize(const FiniteSum& sum, const Space& space, const Vector& start, const Settings& settings,
                 const Observer& observe, double goal) {
  return resume(sum, space, {{}, start}, settings, observe, goal);
}

Outcome resume(const FiniteSum& sum, const Space& space, Point start, const Settings& settings, const Observer& observe,
               double goal) {
  return Run(sum, space, std::move(start), settings, observe, goal).run();
}

}  // namespace logsum::optimize
