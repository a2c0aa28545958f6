#include "engine/estimation/relaxation.hpp"

namespace logsum {
namespace {

using optimize::Index;

/// The relaxed loss as a quadratic about its optimum, as a function of the model's parameters.
class Distance {
 public:
  Distance(const Problem& problem, const optimize::Point& optimum) : problem_(problem), optimum_(optimum) {}

  /// Gauss-Newton steps, which are not held back: a step that sets a factor may have to raise the loss before the next
  /// can set its partners.
  [[nodiscard]] Vector minimise() const {
    Vector best = problem_.start;
    double lowest = HUGE_VAL;
    Vector x = best;
    for (int round = 0, idle = 0; round < 40 && idle < 4; ++round) {
      const ChainRule point(problem_.design.coordinates(), x, Order::gradient);
      if (!point.is_defined()) {
        x = (x + best) / 2;
        continue;
      }
      const Vector gap = Eigen::Map<const Vector>(point.coordinates().data(), optimum_.x.size()) - optimum_.x;
      const Vector pull = optimum_.hessian * gap;
      const double distance = gap.dot(optimum_.gradient + pull / 2);
      idle = distance < lowest - 1e-9 ? 0 : idle + 1;
      if (distance < lowest) std::tie(best, lowest) = std::pair(x, distance);
      x = problem_.space.clamp(x + step(point, x, optimum_.gradient + pull));
    }
    return best;
  }

 private:
  [[nodiscard]] Vector step(const ChainRule& point, const Vector& x, const Vector& slope) const {
    const Matrix hessian = point.congruent(optimum_.hessian);
    const Vector gradient = point.gradient({slope.data(), static_cast<std::size_t>(slope.size())});
    const Vector unit = hessian.diagonal().cwiseSqrt();
    optimize::Indices free;
    for (Index k = 0; k < x.size(); ++k) {
      if (unit[k] > 0 && !problem_.space.holds(k, x[k], gradient[k])) free.push_back(k);
    }
    Vector move = Vector::Zero(x.size());
    double shift = 1e-12;
    if (const auto factor = optimize::Cholesky::shifted_enough(optimize::scaled_part(hessian, free, unit), shift))
      move(free) = -factor->solve(gradient(free).cwiseQuotient(unit(free))).cwiseQuotient(unit(free));
    return move;
  }

  const Problem& problem_;
  const optimize::Point& optimum_;
};

}  // namespace

Relaxation relax(const Problem& problem, const optimize::Settings& settings) {
  const Coordinates& layout = problem.design.relaxed_coordinates().value();
  const auto likelihood =
      make_likelihood({.design = problem.design, .interrupt = problem.likelihood->interrupt(), .coordinates = &layout});
  const ChainRule at_start(problem.design.coordinates(), problem.start, Order::value);
  const Vector coefficients =
      Eigen::Map<const Vector>(at_start.coordinates().data(), static_cast<Index>(layout.variables));

  Relaxation relaxation{minimize(*likelihood, make_space(*likelihood, coefficients), coefficients, settings),
                        problem.start, -HUGE_VAL};
  if (relaxation.run.stop != optimize::Stop::converged) return relaxation;
  if (layout.is_convex) relaxation.least_loss = relaxation.run.point.loss;
  const Vector nearest = Distance(problem, relaxation.run.point).minimise();
  // Far from the optimum, the quadratic says little.
  const auto whole = problem.likelihood->whole();
  const double loss = whole->evaluate(nearest, Order::value).loss;
  const bool is_best = loss < relaxation.run.point.loss + 1;
  if (is_best || loss < whole->evaluate(problem.start, Order::value).loss) relaxation.start = nearest;
  relaxation.run.passes += is_best ? 1 : 2;
  return relaxation;
}

}  // namespace logsum
