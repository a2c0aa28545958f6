// Both faults end as flat directions of the Hessian. Where a term predicts choices perfectly, Newton's method keeps
// taking steps of the same length while the curvature dies away; at a true optimum the steps vanish at once. So a
// suspect point is first stepped on until it rests. What is flat there, and still flat with those parameters brought
// back near zero, is not identified; the rest runs to infinity.
#include "engine/inference/diagnosis.hpp"

#include <algorithm>

#include "engine/inference/artefacts.hpp"

namespace logsum {
namespace {

using optimize::Point;

class Doctor {
 public:
  Doctor(const Likelihood& likelihood, optimize::Space space, Point point)
      : likelihood_(likelihood), space_(std::move(space)), point_(std::move(point)) {}

  Diagnosis examine() {
    Curvature curvature = measure();
    if (is_suspect(curvature)) {
      if (!space_.is_convex) space_ = make_space(likelihood_, point_.x);
      curvature = settle();
    }
    if (const Indices loose = flat_at_bounds(curvature); !loose.empty()) {
      std::erase_if(at_bound_, [&](Index k) { return std::ranges::count(loose, k) > 0; });
      curvature = {point_.hessian, joined(free_, loose), unit()};
    }
    Diagnosis diagnosis{{}, std::move(curvature), at_bound_};
    if (diagnosis.curvature.flat_count() > 0 && !diagnosis.curvature.curves_down()) tell_faults_apart(diagnosis);
    if (const auto noise = likelihood_.simulation_noise(point_.x)) {
      ++passes_;
      diagnosis.simulation_error = noise->log_likelihood;
      if (diagnosis.is_healthy() && flatten_artefacts(likelihood_.score_products(point_.x, false),
                                                      noise->score_products, free_, point_.hessian)) {
        diagnosis.curvature = measure();
        diagnosis.not_identified = diagnosis.curvature.flat_sets();
      }
    }
    diagnosis.point = std::move(point_);
    diagnosis.passes = passes_;
    return diagnosis;
  }

 private:
  [[nodiscard]] Vector unit() const { return space_.curvature().cwiseSqrt(); }

  static Indices joined(Indices a, const Indices& b) {
    a.insert(a.end(), b.begin(), b.end());
    std::ranges::sort(a);
    return a;
  }

  static Indices members(const std::vector<Indices>& sets) {
    Indices all;
    for (const Indices& set : sets) all = joined(std::move(all), set);
    return all;
  }

  Point evaluate(Vector x, Order order) {
    ++passes_;
    return {likelihood_.whole()->evaluate(x, order), std::move(x)};
  }

  Curvature measure() {
    free_.clear();
    at_bound_.clear();
    for (Index k = 0; k < point_.x.size(); ++k) {
      if (space_.lower[k] == space_.upper[k]) continue;
      (point_.x[k] == space_.lower[k] || point_.x[k] == space_.upper[k] ? at_bound_ : free_).push_back(k);
    }
    return {point_.hessian, free_, unit()};
  }

  [[nodiscard]] Vector newton_step(const Curvature& curvature) const { return -curvature.inverse() * point_.gradient; }

  /// A step's largest effect on the utilities, over all rows together.
  [[nodiscard]] double reach(const Vector& step) const {
    return step.size() == 0 ? 0 : step.cwiseProduct(unit()).cwiseAbs().maxCoeff();
  }

  [[nodiscard]] bool is_suspect(const Curvature& curvature) const {
    if (curvature.flat_count() > 0 || reach(newton_step(curvature)) > 0.3) return true;
    // Along a curved ridge the Hessian is flat only to within the gradient that is left.
    return !space_.is_convex &&
           (curvature.inverse().diagonal().cwiseProduct(point_.hessian.diagonal()).array() > 1e4).any();
  }

  Curvature settle() {
    Curvature curvature = measure();
    for (int round = 0; round < 60; ++round) {
      const Vector step = newton_step(curvature);
      if (reach(step) < (space_.is_convex ? 1e-2 : 1e-7)) break;
      Point next = evaluate(space_.clamp(point_.x + step), Order::hessian);
      if (!next.has(Order::hessian) || next.loss > point_.loss + 1e-7 + 1e-13 * point_.loss) break;
      point_ = std::move(next);
      curvature = measure();
    }
    return curvature;
  }

  /// A bound does not identify a parameter that nothing presses against it, such as the λ of a nest of one.
  [[nodiscard]] Indices flat_at_bounds(const Curvature& curvature) const {
    if (at_bound_.empty()) return {};
    const Vector pressure = (point_.gradient + point_.hessian * newton_step(curvature)).cwiseQuotient(unit());
    Indices loose = at_bound_;
    std::erase_if(loose, [&](Index k) { return std::abs(pressure[k]) > 1e-6; });
    if (loose.empty()) return {};
    const Indices flat = members(Curvature(point_.hessian, joined(free_, loose), unit()).flat_sets());
    std::erase_if(loose, [&](Index k) { return !std::ranges::binary_search(flat, k); });
    return loose;
  }

  void tell_faults_apart(Diagnosis& diagnosis) {
    diagnosis.not_identified = diagnosis.curvature.flat_sets();
    const Indices flat = members(diagnosis.not_identified);
    Indices unbounded = flat;
    std::erase_if(unbounded, [&](Index k) { return std::isfinite(space_.upper[k] - space_.lower[k]); });
    if (unbounded.empty()) return;

    Vector near = point_.x;
    near(unbounded) *=
        std::min(0.02, 0.5 / near(unbounded).cwiseProduct(space_.scale(unbounded)).cwiseAbs().maxCoeff());
    const Point inside = evaluate(space_.clamp(near), space_.is_convex ? Order::hessian : Order::value);
    if (!(inside.loss > point_.loss + 1e-3)) return;
    // Away from an optimum, only the scores' products keep a nonlinear model's redundancy exactly flat.
    const Curvature there = space_.is_convex ? Curvature(inside.hessian, flat, unit())
                                             : Curvature(likelihood_.score_products(inside.x, false), flat,
                                                         make_space(likelihood_, inside.x).curvature().cwiseSqrt());
    if (there.flat_count() >= diagnosis.curvature.flat_count()) return;
    diagnosis.not_identified = there.flat_sets();
    const Indices redundant = members(diagnosis.not_identified);
    std::ranges::set_difference(flat, redundant, std::back_inserter(diagnosis.infinite));
  }

  const Likelihood& likelihood_;
  optimize::Space space_;
  Point point_;
  Indices free_;
  Indices at_bound_;
  double passes_ = 0;
};

}  // namespace

Diagnosis diagnose(const Likelihood& likelihood, const optimize::Space& space, Point point) {
  return Doctor(likelihood, space, std::move(point)).examine();
}

}  // namespace logsum
