// Other weights move the optimum by about a standard error, and hardly change the Hessian. So a refit needs only a few
// passes for the gradient. One that turns out otherwise gets the whole optimiser and the diagnosis.
#include "engine/estimation/refit.hpp"

#include <tbb/task_arena.h>

#include "engine/inference/diagnosis.hpp"

namespace logsum {
namespace {

constexpr int most_refitting_steps = 15;
/// A Newton decrement that is within 0.03 standard errors of the optimum, before the last step.
constexpr double refit_goal = 1e-3;
/// A variance that grows more than this many times may be that of a parameter on its way to infinity.
constexpr double most_growth = 4;

/// Makes the inverse take `change`, in the gradient, to `step`.
void update(Matrix& inverse, const Vector& step, const Vector& change) {
  const double curvature = step.dot(change);
  if (!(curvature > 0)) return;
  const Vector expected = inverse * change;
  const Vector correction = (0.5 * (1 + change.dot(expected) / curvature) * step - expected) / curvature;
  inverse.noalias() += correction * step.transpose();
  inverse.noalias() += step * correction.transpose();
}

/// Whether each parameter that stays still is held by a bound, and each other one moves the loss.
bool is_settled(const optimize::Point& point, const optimize::Space& space, const Matrix& inverse) {
  for (Index k = 0; k < point.x.size(); ++k) {
    const bool is_still = inverse(k, k) == 0;
    if (is_still ? !space.holds(k, point.x[k], point.gradient[k]) : point.gradient[k] == 0) return false;
  }
  return true;
}

}  // namespace

Curvature curvature_at(const optimize::Point& point, const optimize::Space& space) {
  Indices free;
  for (Index k = 0; k < point.x.size(); ++k) {
    if (point.x[k] > space.lower[k] && point.x[k] < space.upper[k]) free.push_back(k);
  }
  return {point.hessian, std::move(free), space.curvature().cwiseSqrt(), nullptr};
}

std::optional<optimize::Point> descend_nearby(const optimize::Batch& batch, const optimize::Space& space, Vector x,
                                              Matrix& inverse, double goal) {
  optimize::Point here{batch.evaluate(x, Order::gradient), std::move(x)};
  for (int count = 0; count < most_refitting_steps && here.has(Order::gradient); ++count) {
    const Vector step = -inverse * here.gradient;
    const double decrement = -step.dot(here.gradient);
    const Vector target = here.x + step;
    if (space.clamp(target) != target) break;
    if (decrement < goal) {
      if (!is_settled(here, space, inverse)) break;
      return optimize::Point{{.loss = here.loss - decrement / 2}, target};
    }
    optimize::Point next{batch.evaluate(target, Order::gradient), target};
    if (!next.has(Order::gradient) || next.loss > here.loss + decrement) break;
    update(inverse, step, next.gradient - here.gradient);
    here = std::move(next);
  }
  return std::nullopt;
}

Refitter::Refitter(const Problem& problem, const Solution& solution)
    : problem_(problem),
      setting_(solution.refined ? solution.refined->setting() : problem.likelihood->setting()),
      optimum_(solution.outcome.point.x),
      inverse_(curvature_at(solution.outcome.point, problem.space).inverse()) {}

std::unique_ptr<Likelihood> Refitter::weighted(std::span<const double> weights) const {
  Setting setting = setting_;
  setting.weights = weights;
  return make_likelihood(setting);
}

Refit Refitter::fit(std::span<const double> weights) const {
  const std::unique_ptr<Likelihood> likelihood = weighted(weights);
  const double mean_weight = Eigen::Map<const Vector>(weights.data(), std::ssize(weights)).mean();
  Matrix inverse = inverse_ / mean_weight;
  const Vector limits = most_growth * inverse.diagonal();
  const auto end = descend_nearby(*likelihood->whole(), problem_.space, optimum_, inverse, refit_goal);
  if (end && (inverse.diagonal().array() <= limits.array()).all()) return {end->x, ""};
  return fit_afresh(*likelihood);
}

Refit Refitter::fit_afresh(const Likelihood& likelihood) const {
  constexpr double most_epochs = 200;
  optimize::Outcome outcome =
      minimize(likelihood, problem_.space, optimum_, {.batch = "full", .max_epochs = most_epochs});
  if (outcome.stop == optimize::Stop::interrupted) throw Interrupted();
  if (!(outcome.decrement < refit_goal)) return {{}, "the optimiser did not converge"};

  Diagnosis diagnosis = diagnose(likelihood, problem_.space, problem_.start, std::move(outcome.point), {}, {});
  if (diagnosis.is_healthy()) return {std::move(diagnosis.point.x), ""};
  const auto name_of = [&](Index k) { return design().parameters()[k].name; };
  if (!diagnosis.infinite.empty()) return {{}, name_of(diagnosis.infinite[0]) + " ran to infinity"};
  const Indices flat = members(diagnosis.curvature.flat_sets());
  return {{}, flat.empty() ? "the optimiser found no maximum" : name_of(flat[0]) + " was not identified"};
}

std::vector<Refit> Refitter::fit_each(std::size_t count, const Weights& weights, std::string_view what,
                                      const Options& options) const {
  const std::size_t wave = 8 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency());
  std::vector<Refit> refits;
  for (std::size_t done = 0; done < count; done = refits.size()) {
    if (options.on_status) options.on_status(fmt::format("{} {} of {}", what, grouped(done + 1), grouped(count)));
    refits.resize(std::min(count, done + wave));
    try {
      tbb::parallel_for(done, refits.size(), [&](std::size_t number) {
        // A thread that waits within one fit must not begin another, or all of them could be open at once.
        refits[number] = tbb::this_task_arena::isolate([&] { return fit(weights(number)); });
      });
    } catch (const Interrupted&) {
      refits.resize(done);
      break;
    }
  }
  return refits;
}

}  // namespace logsum
