// The residuals are ln(target / share). A few parameters take Newton's steps. The Jacobian of thousands of constants is
// dear, but nearly the identity: each constant is then moved by its own residual, and the iteration is accelerated.
#include "engine/prediction/share_solver.hpp"

#include <map>

#include "engine/optimize/anderson.hpp"

namespace logsum {
namespace {

using optimize::Index;

constexpr double tolerance = 1e-11;
constexpr std::size_t most_for_newton = 100;
constexpr int most_steps = 300;
constexpr int most_halvings = 12;
constexpr double longest_step = 3;  // In the logarithm of a share.

class Solver {
 public:
  Solver(const Applied& applied, const Setting& setting, const ShareEquations& equations)
      : applied_(applied), setting_(setting), equations_(equations), owners_(find_owners()) {}

  ShareSolution solve() {
    Point point = evaluate(applied_.x());
    const Vector before = point.shares;
    for (int step = 0; step < most_steps && !is_met(point); ++step) {
      std::optional<Point> next = owners_.empty() ? backtrack(point, newton_step(point)) : contract(point);
      if (!next) break;
      point = std::move(*next);
    }
    return {point.x, before, point.shares, is_met(point)};
  }

 private:
  struct Point {
    Vector x;
    Vector shares;
    Vector residuals;
    Matrix slopes;  ///< Of the shares' logarithms, for Newton's method.
  };

  static bool is_met(const Point& point) { return (point.residuals.array().abs() < tolerance).all(); }

  /// For each parameter, the equation of the alternative that it is named after. Empty if they are few, or any has
  /// none.
  [[nodiscard]] optimize::Indices find_owners() const {
    if (equations_.parameters.size() <= most_for_newton) return {};
    std::map<std::string, Index> by_ending;
    for (const Index alternative : equations_.alternatives)
      by_ending.emplace(member_name("", {&applied_.names(0).all()[alternative], 1}), by_ending.size());
    optimize::Indices owners;
    for (const Index k : equations_.parameters) {
      const std::string& name = applied_.design().parameters()[k].name;
      const auto owner = by_ending.extract(name.substr(std::min(name.size(), name.find('['))));
      if (!owner) return {};
      owners.push_back(owner.mapped());
    }
    return owners;
  }

  [[nodiscard]] Point evaluate(Vector x) const {
    for (const Index k : equations_.parameters)
      x[k] = std::clamp(x[k], applied_.design().parameters()[k].lower, applied_.design().parameters()[k].upper);
    const Order order = owners_.empty() ? Order::gradient : Order::value;
    const Forecast::Sums sums = forecast(setting_, 0, applied_.names(0), x, {order}).whole;
    const Vector own = sums.values(equations_.alternatives);
    Point point{std::move(x), own / sums.weight};
    point.residuals = equations_.shares.cwiseQuotient(point.shares).array().log();
    if (owners_.empty())
      point.slopes = own.cwiseInverse().asDiagonal() * sums.gradients(equations_.alternatives, equations_.parameters);
    return point;
  }

  [[nodiscard]] Point moved(const Point& from, const Vector& step) const {
    Vector x = from.x;
    x(equations_.parameters) += step;
    return evaluate(std::move(x));
  }

  [[nodiscard]] static Vector newton_step(const Point& point) {
    const Vector step = optimize::least_squares(point.slopes, point.residuals);
    return step * std::min(1.0, longest_step / (point.slopes * step).cwiseAbs().maxCoeff());
  }

  [[nodiscard]] std::optional<Point> backtrack(const Point& from, Vector step) const {
    for (int halving = 0; halving < most_halvings && step.allFinite(); ++halving, step /= 2) {
      Point next = moved(from, step);
      if (next.residuals.norm() < from.residuals.norm()) return next;
    }
    return std::nullopt;
  }

  /// The alternatives without a constant move as one, the other way.
  [[nodiscard]] Vector own_residuals(const Point& point) const {
    const double rest_target = 1 - equations_.shares(owners_).sum();
    const double rest = 1 - point.shares(owners_).sum();
    const double of_rest = std::min(rest_target, rest) > tolerance ? std::log(rest_target / rest) : 0;
    const bool has_one_base = owners_.size() + 1 == equations_.alternatives.size();
    const double of_base = has_one_base ? point.residuals.sum() - point.residuals(owners_).sum() : of_rest;
    return point.residuals(owners_).array() - of_base;
  }

  std::optional<Point> contract(const Point& from) {
    const Vector constants = from.x(equations_.parameters);
    const Vector step = own_residuals(from);
    Point next = moved(from, anderson_.next(constants, damping_ * step) - constants);
    if (next.residuals.norm() < 2 * from.residuals.norm()) return next;
    anderson_.forget();
    damping_ /= 2;
    return backtrack(from, damping_ * step);
  }

  const Applied& applied_;
  const Setting& setting_;
  const ShareEquations& equations_;
  optimize::Indices owners_;
  optimize::Anderson anderson_;
  double damping_ = 1;  ///< Within a nest, a share moves 1 / λ times as far as its constant.
};

}  // namespace

ShareSolution solve_shares(const Applied& applied, const Setting& setting, const ShareEquations& equations) {
  return Solver(applied, setting, equations).solve();
}

}  // namespace logsum
