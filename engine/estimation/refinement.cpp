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
constexpr int settling_rounds = 8;  // In these, a move of the estimates is reason enough for another.
constexpr int most_failures = 3;
constexpr double most_steps = 25;

// Newton decrements.
constexpr double first_goal = 0.5;
constexpr double final_goal = 1e-5;
constexpr double kinked_goal = 1e-3;

// Squared moves of the estimates, in units of what one person tells about them.
constexpr double noticeable_move = 0.002;  // Everyone's nodes are centred again.
constexpr double far_move = 0.1;           // The nodes would be blamed for their number, when their place is at fault.

constexpr double long_way = 0.4;  // In the units of `Space::length`, which see flat directions too.

// The factors by which more nodes are to lower the errors, at least and after a run that has failed.
constexpr double least_gain = 1.2;
constexpr double gain_after_failure = 1.5;

/// What the second set of nodes has shown about a round's optimum.
struct Assessment {
  Curvature curvature;
  Indices idle;
  Matrix score_products;
  Accuracy accuracy;
};

class Refinement {
 public:
  Refinement(const Problem& problem, std::optional<std::size_t> given, const Options& options, Results& results)
      : problem_(problem), options_(options), results_(results), integration_(problem.likelihood->setting(), given) {}

  Solution run(optimize::Outcome outcome) {
    solution_.outcome = std::move(outcome);
    try {
      space_ = make_space(*problem_.likelihood, x());
      is_redundant_ = find_redundancy(*problem_.likelihood, {&x(), 1}, inside(space_, x())).count > 0;
      for (int round = 0; round < most_rounds && go_on(round); ++round) {
      }
      const bool is_rough = has_converged() && solution_.outcome.decrement > kinked_goal;
      if (solution_.refined && is_rough && solution_.artefacts.empty()) {
        polish();
        // The rounds have failed, so what they measured may not hold here.
        solution_.noise.reset();
        solution_.accuracy.reset();
      }
    } catch (const Interrupted&) {
      solution_.outcome.stop = Stop::interrupted;
    }
    return std::move(solution_);
  }

 private:
  [[nodiscard]] const Vector& x() const { return solution_.outcome.point.x; }
  [[nodiscard]] bool has_converged() const { return solution_.outcome.stop == Stop::converged; }

  /// One round. Returns whether another is needed.
  bool go_on(int round) {
    const bool is_settling = round < settling_rounds;
    const std::optional<double> move = fit();
    if (!move) return false;
    has_moved_ = *move > noticeable_move;
    if ((is_settling && *move > far_move) || (integration_.is_given() && round == 0)) return true;

    const Assessment assessment = assess();
    if (integration_.is_given()) return !has_artefacts(assessment) && !polish() && is_settling;
    // Where noise has bent the optimum into a saddle, the errors have not been measured.
    const bool is_optimum = has_converged() && (is_redundant_ || !assessment.curvature.curves_down());
    if (is_optimum && integration_.is_content_with(assessment.accuracy))
      return !has_artefacts(assessment) && !(polish() && has_judged_all(assessment));

    // No number of nodes can make a direction accurate that is all noise, or mend a run that fails although they are.
    if (assessment.accuracy.log_likelihood < least_accuracy.log_likelihood) {
      if (has_artefacts(assessment)) return false;
      if (!is_optimum && ++failures_ == most_failures) return false;
    }
    return add_nodes(assessment, is_optimum);
  }

  [[nodiscard]] Curvature curvature_here() const {
    return {solution_.outcome.point.hessian, inside(space_, x()), space_.curvature().cwiseSqrt(), options_.interrupt};
  }

  Assessment assess() {
    const optimize::Point& point = solution_.outcome.point;
    const Noise& noise = solution_.noise.emplace(measure_noise(*solution_.refined, point));
    ++results_.passes;
    Curvature curvature = curvature_here();
    Indices idle = idle_parameters(problem_.design, point.x, curvature);
    Matrix scores = solution_.refined->score_products(point, true);
    const Accuracy accuracy = accuracy_of(noise, curvature, scores, idle, space_, options_.interrupt);
    solution_.accuracy = accuracy;
    return {std::move(curvature), std::move(idle), std::move(scores), accuracy};
  }

  /// Parameters in a flat direction have no errors to judge, but a rough optimum may have such where the true one has
  /// none.
  [[nodiscard]] bool has_judged_all(const Assessment& assessment) const {
    return assessment.curvature.flat_count() == 0 || assessment.curvature.flat_count() <= curvature_here().flat_count();
  }

  /// Returns false if nobody may have more.
  bool add_nodes(const Assessment& assessment, bool is_optimum) {
    const double excess = assessment.accuracy.excess_over(integration_.aim());
    return integration_.grow(blame_for(solution_.noise.value(), assessment.curvature),
                             is_optimum ? std::max(least_gain, excess) : gain_after_failure);
  }

  /// It searches only once. A redundancy is named by the diagnosis instead.
  bool has_artefacts(const Assessment& assessment) {
    if (has_searched_ || is_redundant_ || problem_.model.draws.size() < 2) return false;
    const Matrix scores = problem_.design.observations().clusters.empty()
                              ? assessment.score_products
                              : solution_.refined->score_products(solution_.outcome.point, false);
    if (!may_have_artefacts(scores, solution_.noise.value(), assessment.curvature.free())) return false;
    has_searched_ = true;
    solution_.artefacts = search_for_artefacts(*problem_.likelihood, space_, x(), assessment.idle);
    if (solution_.artefacts.empty()) return false;
    polish();
    solution_.outcome.stop = Stop::converged;
    return true;
  }

  /// Centres the nodes and finds their optimum roughly. Returns the squared move, or nothing if they give the
  /// likelihood no value. The last solution then stays.
  std::optional<double> fit() {
    Vector start = x();
    if (order_classes(problem_, start)) integration_.forget_centres();
    // Held tastes would hide a redundancy in their noise.
    std::unique_ptr<Mixture> likelihood = integration_.centred_at(start, !is_redundant_, has_moved_);
    optimize::Outcome outcome = descend(*likelihood, {{}, start}, first_goal);
    if (!outcome.point.has(Order::hessian)) {
      problem_.require_defined(outcome);
      solution_.outcome.stop = Stop::no_progress;
      return std::nullopt;
    }
    solution_ = {std::move(outcome), std::move(likelihood), std::nullopt};
    const Vector move = x() - start;
    return std::abs(move.dot(solution_.outcome.point.hessian * move)) / static_cast<double>(solution_.refined->units());
  }

  /// Goes on to the optimum of the nodes as they are. Returns whether that ends the work.
  bool polish() {
    const optimize::Point rough = solution_.outcome.point;
    optimize::Outcome outcome = descend(*solution_.refined, rough, final_goal);
    // Kinks under the nodes leave the slope in small steps, none of which need be at 0.
    if (outcome.stop == Stop::no_progress && outcome.decrement < kinked_goal) outcome.stop = Stop::converged;
    if (outcome.point.has(Order::hessian)) solution_.outcome = std::move(outcome);
    // A long way, as off a saddle or along a flat valley, leaves the measured noise behind.
    Vector ordered = x();
    has_moved_ = rough.loss - solution_.outcome.point.loss > 2 * first_goal ||
                 (has_converged() && space_.length(x() - rough.x) > long_way);
    return !has_moved_ && !order_classes(problem_, ordered);
  }

  optimize::Outcome descend(const optimize::FiniteSum& sum, const optimize::Point& start, double goal) {
    const auto observe = [&](optimize::Iteration iteration, const Vector& /*x*/) {
      iteration.number += results_.iterations;
      iteration.epochs += results_.epochs;
      iteration.passes += results_.passes;
      if (!results_.trace.empty()) iteration.number = results_.trace.back().number + 1;
      results_.trace.push_back(iteration);
      if (options_.on_progress) options_.on_progress(iteration);
    };
    optimize::Outcome outcome = resume(sum, space_, start, {.batch = "full", .max_epochs = most_steps}, observe, goal);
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
  bool is_redundant_ = false;
  bool has_moved_ = true;  ///< Far enough that everyone's nodes need centring again.
  bool has_searched_ = false;
  int failures_ = 0;
  Solution solution_;
};

}  // namespace

std::size_t first_draws(const Model& model, std::optional<std::size_t> given) {
  if (given && (*given < Integration::least_centred || *given > max_draws)) return *given;
  if (model.draws.size() == 1 && model.classes.count <= 1) return 8;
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
