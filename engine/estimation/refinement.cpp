// The batch goes on growing, now in precision. Each round centres the nodes on the estimates so far, holds them still
// while Newton's method runs, and then measures the simulation errors with a second set.
#include "engine/estimation/refinement.hpp"

#include "engine/estimation/classes.hpp"
#include "engine/inference/accuracy.hpp"
#include "engine/inference/artefacts.hpp"
#include "engine/inference/redundancy.hpp"

namespace logsum {
namespace {

using optimize::Stop;

constexpr int most_rounds = 24;
constexpr double most_steps = 25;
// Newton decrements.
constexpr double rough_goal = 0.5;
constexpr double final_goal = 1e-5;
constexpr double kinked_goal = 1e-3;

/// A batch of which one evaluation is known.
class Resumed : public optimize::Batch {
 public:
  Resumed(std::shared_ptr<const Batch> batch, const optimize::Point& known) : batch_(std::move(batch)), known_(known) {}

  [[nodiscard]] double share() const override { return batch_->share(); }
  [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
    return x == known_.x ? static_cast<const optimize::Evaluation&>(known_) : batch_->evaluate(x, order);
  }

 private:
  std::shared_ptr<const Batch> batch_;
  const optimize::Point& known_;
};

class Refinement {
 public:
  Refinement(const Problem& problem, std::optional<std::size_t> given, const Options& options, Results& results)
      : problem_(problem), options_(options), results_(results), integration_(problem.likelihood->setting(), given) {}

  Solution run(optimize::Outcome outcome) {
    solution_.outcome = std::move(outcome);
    try {
      space_ = make_space(*problem_.likelihood, x());
      // Held tastes would hide a redundancy in their noise.
      may_hold_ = find_redundancy(*problem_.likelihood, {&x(), 1}, inside(space_, x())).count == 0;
      for (int round = 0; round < most_rounds && go_on(round); ++round) {
      }
      const optimize::Outcome& last = solution_.outcome;
      if (solution_.refined && last.stop == Stop::converged && last.decrement > kinked_goal &&
          solution_.artefacts.empty())
        polish();
    } catch (const Interrupted&) {
      solution_.outcome.stop = Stop::interrupted;
    }
    return std::move(solution_);
  }

 private:
  [[nodiscard]] const Vector& x() const { return solution_.outcome.point.x; }

  /// One round. Returns whether another is needed.
  bool go_on(int round) {
    Vector start = x();
    if (order_classes(problem_, start)) integration_.forget_centres();
    if (!fit(start)) return false;
    const optimize::Point& point = solution_.outcome.point;
    // Nodes that were centred far from here would be blamed for their number.
    const Vector move = point.x - start;
    const double moved = std::abs(move.dot(point.hessian * move)) / static_cast<double>(solution_.refined->units());
    has_moved_ = moved > 0.002;
    if (moved > 0.1 && round < most_rounds / 3) return true;
    if (integration_.is_given() && round == 0) return true;

    const Noise& noise = solution_.noise.emplace(measure_noise(*solution_.refined, point));
    ++results_.passes;
    const Curvature curvature(point.hessian, inside(space_, point.x), space_.curvature().cwiseSqrt(),
                              options_.interrupt);
    const Indices idle = idle_parameters(problem_.design, point.x, curvature);
    const Matrix scores = solution_.refined->score_products(point, true);
    const Accuracy& accuracy =
        solution_.accuracy.emplace(accuracy_of(noise, curvature, scores, idle, space_, options_.interrupt));
    const bool has_converged = solution_.outcome.stop == Stop::converged;
    const bool is_done = integration_.is_given() || (has_converged && integration_.is_content_with(accuracy));

    // No number of nodes can make a direction accurate that is all noise, or mend a run that fails although they are.
    const bool is_near = noise.log_likelihood < least_accuracy.log_likelihood;
    const bool is_suspect = (is_done || is_near) && may_have_artefacts(solution_.refined->score_products(point, false),
                                                                       noise, curvature.free());
    if (is_suspect && has_artefacts(idle)) return false;
    if (is_done) return !polish() && !(integration_.is_given() && round > most_rounds / 3);
    failures_ += is_near && !has_converged ? 1 : 0;
    const double excess = accuracy.excess_over(integration_.aim());
    return failures_ < 3 && integration_.grow(blame_for(noise, curvature), has_converged ? std::max(1.2, excess) : 1.5);
  }

  /// It looks only once.
  bool has_artefacts(const Indices& idle) {
    if (std::exchange(has_searched_, true) || problem_.model.draws.size() < 2 || !may_hold_) return false;
    solution_.artefacts = search_for_artefacts(*problem_.likelihood, space_, x(), idle);
    if (solution_.artefacts.empty()) return false;
    polish();
    solution_.outcome.stop = Stop::converged;
    return true;
  }

  /// Keeps the last solution if the new nodes give the likelihood no value.
  bool fit(const Vector& start) {
    std::unique_ptr<Mixture> likelihood = integration_.centred_at(start, may_hold_, has_moved_);
    optimize::Outcome outcome = descend(*likelihood, start, rough_goal);
    if (!outcome.point.has(Order::hessian)) {
      problem_.require_defined(outcome);
      solution_.outcome.stop = Stop::no_progress;
      return false;
    }
    solution_ = {std::move(outcome), std::move(likelihood), std::nullopt};
    return true;
  }

  /// Goes on to the optimum of the nodes as they are. Returns whether that ends the work.
  bool polish() {
    const optimize::Point rough = solution_.outcome.point;
    optimize::Outcome outcome = descend(
        optimize::Indivisible(std::make_shared<Resumed>(solution_.refined->whole(), rough)), rough.x, final_goal);
    // Kinks under the nodes leave the slope in small steps, none of which need be at 0.
    if (outcome.stop == Stop::no_progress && outcome.decrement < kinked_goal) outcome.stop = Stop::converged;
    if (outcome.point.has(Order::hessian)) solution_.outcome = std::move(outcome);
    // A long way, as off a saddle, leaves the measured noise behind.
    Vector ordered = x();
    has_moved_ = rough.loss - solution_.outcome.point.loss > 2 * rough_goal;
    return !has_moved_ && !order_classes(problem_, ordered);
  }

  optimize::Outcome descend(const optimize::FiniteSum& sum, const Vector& start, double goal) {
    const auto observe = [&](optimize::Iteration iteration, const Vector& /*x*/) {
      iteration.number += results_.iterations;
      iteration.epochs += results_.epochs;
      iteration.passes += results_.passes;
      if (!results_.trace.empty()) iteration.number = results_.trace.back().number + 1;
      results_.trace.push_back(iteration);
      if (options_.on_progress) options_.on_progress(iteration);
    };
    optimize::Outcome outcome =
        minimize(sum, space_, start, {.batch = "full", .max_epochs = most_steps}, observe, goal);
    results_.iterations += outcome.iterations;
    results_.epochs += outcome.epochs;
    results_.passes += outcome.passes;
    if (outcome.stop == Stop::interrupted) throw Interrupted();
    if (outcome.stop == Stop::epoch_limit) outcome.stop = Stop::no_progress;
    return outcome;
  }

  /// Each person's part in the errors: half by that of the log likelihood, and half by those of the estimates.
  [[nodiscard]] Vector blame_for(const Noise& noise, const Curvature& curvature) const {
    Vector by_estimates =
        (curvature.inverse() * noise.gradients).cwiseProduct(noise.gradients).colwise().sum().cwiseAbs();
    for (Index person = 0; person < by_estimates.size(); ++person)
      by_estimates[person] *= std::pow(solution_.refined->weight_of(person), 2);
    const auto as_shares = [](const Vector& parts) -> Vector { return parts / std::max(parts.sum(), 1e-300); };
    return as_shares(noise.by_person) + as_shares(by_estimates);
  }

  const Problem& problem_;
  const Options& options_;
  Results& results_;
  Integration integration_;
  optimize::Space space_;
  bool may_hold_ = false;
  bool has_moved_ = true;  ///< Far enough that everyone's nodes need centring again.
  bool has_searched_ = false;
  int failures_ = 0;
  Solution solution_;
};

}  // namespace

std::size_t first_draws(const Model& model, std::optional<std::size_t> given) {
  if (given && (*given < Integration::least_centred || *given > max_draws)) return *given;
  return model.draws.size() <= 2 ? 16 : 32;
}

Solution refine(const Problem& problem, optimize::Outcome outcome, std::optional<std::size_t> given,
                const Options& options, Results& results) {
  const bool was_cut_short =
      outcome.stop == Stop::interrupted || (outcome.stop == Stop::epoch_limit && limits_epochs(options));
  if (!was_cut_short && Integration::centres(problem.design, given))
    return Refinement(problem, given, options, results).run(std::move(outcome));
  if (Vector x = outcome.point.x; !was_cut_short && order_classes(problem, x))
    outcome.point = {problem.likelihood->whole()->evaluate_at_end(x), x};
  return {std::move(outcome), nullptr, std::nullopt};
}

}  // namespace logsum
