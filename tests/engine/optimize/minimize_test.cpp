// The optimiser's loop and its quadratic model, on functions whose optima are known.
#include "engine/optimize/minimize.hpp"

#include "engine/optimize/quadratic.hpp"
#include "tests/support.hpp"

namespace logsum::optimize {
namespace {

using doctest::Approx;

class Function : public Batch {
 public:
  explicit Function(std::function<Evaluation(const Vector&)> function) : function_(std::move(function)) {}
  [[nodiscard]] Evaluation evaluate(const Vector& x, Order /*order*/) const override { return function_(x); }
  [[nodiscard]] double share() const override { return 1; }

 private:
  std::function<Evaluation(const Vector&)> function_;
};

Space open_space(Index size) {
  return {Vector::Constant(size, -HUGE_VAL), Vector::Constant(size, HUGE_VAL), Vector::Ones(size)};
}

Outcome run(const std::function<Evaluation(const Vector&)>& function, const Space& space, const Vector& start,
            const Settings& settings = {}) {
  return minimize(Indivisible(std::make_shared<Function>(function)), space, start, settings);
}

Evaluation rosenbrock(const Vector& x) {
  const double bend = x[1] - x[0] * x[0];
  return {100 * bend * bend + std::pow(1 - x[0], 2), Vector{{-400 * bend * x[0] - 2 * (1 - x[0]), 200 * bend}},
          Matrix{{800 * x[0] * x[0] - 400 * bend + 2, -400 * x[0]}, {-400 * x[0], 200}}};
}

/// x - log x, which has no value from 0 down.
Evaluation barrier(const Vector& x) {
  if (x[0] <= 0) return {};
  return {x[0] - std::log(x[0]), Vector{{1 - 1 / x[0]}}, Matrix{{1 / (x[0] * x[0])}}};
}

TEST_CASE("every second-order method follows Rosenbrock's valley to its end, or to a bound") {
  Space bounded = open_space(2);
  bounded.upper[0] = 0.5;
  for (const std::string method : {"trust-region", "newton", "bfgs", "hybrid"}) {
    CAPTURE(method);
    const Outcome free = run(rosenbrock, open_space(2), Vector{{-1.2, 1}}, {.method = method});
    CHECK(free.stop == Stop::converged);
    CHECK(free.decrement < tolerance);
    CHECK((free.point.x - Vector::Ones(2)).norm() < 3e-3);
    CHECK(free.iterations < 100);
    const Outcome held = run(rosenbrock, bounded, Vector{{-1.2, 1}}, {.method = method});
    CHECK(held.stop == Stop::converged);
    CHECK(held.point.x[0] == 0.5);
    CHECK(held.point.x[1] == Approx(0.25).epsilon(1e-4));
  }
}

TEST_CASE("the loop steps back from where there is no value, and says why it stops") {
  CHECK(run(barrier, open_space(1), Vector{{30.0}}).point.x[0] == Approx(1).epsilon(1e-3));
  CHECK(run(barrier, open_space(1), Vector{{-1.0}}).stop == Stop::undefined_start);
  const Outcome cut = run(rosenbrock, open_space(2), Vector{{-1.2, 1}}, {.max_epochs = 3});
  CHECK(cut.stop == Stop::epoch_limit);
  CHECK(cut.iterations == 3);
  const auto false_slope = [](const Vector& x) { return Evaluation{x.squaredNorm(), -2 * x, Matrix{{2.0}}}; };
  CHECK(run(false_slope, open_space(1), Vector{{1.0}}).stop == Stop::no_progress);
}

TEST_CASE("a run that resumes from an evaluated point takes the same steps, and saves a pass") {
  const Indivisible sum(std::make_shared<Function>(rosenbrock));
  const Vector start{{-1.2, 1}};
  const Outcome afresh = minimize(sum, open_space(2), start, {});
  const Outcome resumed = resume(sum, open_space(2), {rosenbrock(start), start}, {});
  CHECK(resumed.point.x == afresh.point.x);
  CHECK(resumed.passes == afresh.passes - 1);
}

/// A random gradient and Hessian at 0. Half of an indefinite one's curvatures are negative.
struct Landscape {
  Landscape(Index size, bool is_convex) : space(open_space(size)), x(Vector::Zero(size)) {
    testing::Dice dice(1, "landscape", static_cast<std::size_t>(size));
    const Matrix root = Matrix::NullaryExpr(size, size, [&] { return dice.normal(); });
    gradient = Vector::NullaryExpr(size, [&] { return dice.normal(); });
    hessian =
        is_convex ? Matrix(root * root.transpose() + Matrix::Identity(size, size)) : Matrix(root + root.transpose());
  }
  [[nodiscard]] Quadratic quadratic() const { return {space, x, gradient, hessian}; }

  Space space;
  Vector x;
  Vector gradient;
  Matrix hessian;
};

TEST_CASE("a convex quadratic gives Newton's step where the radius allows, and otherwise the best on the boundary") {
  for (const Index size : {2, 9, 80}) {
    CAPTURE(size);
    const Landscape land(size, true);
    const Quadratic quadratic = land.quadratic();
    const Vector newton = quadratic.step(HUGE_VAL);
    CHECK((land.hessian * newton + land.gradient).norm() < 1e-9);
    CHECK(quadratic.decrement() == Approx(2 * quadratic.fall(newton)));
    CHECK(!quadratic.curves_down());

    const Vector step = quadratic.step(newton.norm() / 4);
    CHECK(step.norm() / newton.norm() == Approx(0.25).epsilon(0.05));
    // On the boundary, the slope that is left points straight out of it.
    CHECK((land.gradient + land.hessian * step).normalized().dot(step.normalized()) == Approx(-1));
  }
}

TEST_CASE("an indefinite quadratic steps downhill, even from a saddle") {
  for (const Index size : {9, 80}) {
    CAPTURE(size);
    Landscape land(size, false);
    CHECK(Cholesky::of(land.quadratic().convex_hessian()));
    CHECK(land.quadratic().fall(land.quadratic().step(1)) > 0);
    land.gradient.setZero();
    CHECK(land.quadratic().curves_down());
    CHECK(land.quadratic().fall(land.quadratic().step(1)) > 0.1);
  }
}

TEST_CASE("a step stays within the bounds, and a variable that a bound holds does not count") {
  Landscape land(9, true);
  land.space.lower.setConstant(-0.05);
  land.space.upper.setConstant(0.05);
  const Vector step = land.quadratic().step(HUGE_VAL);
  CHECK(step.cwiseAbs().maxCoeff() <= 0.05);
  CHECK(land.quadratic().fall(step) > 0);
  land.x = -0.05 * land.gradient.cwiseSign();
  CHECK(land.quadratic().decrement() == 0);
  CHECK(land.quadratic().step(1).isZero());
}

}  // namespace
}  // namespace logsum::optimize
