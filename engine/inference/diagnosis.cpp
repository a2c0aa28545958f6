// At a true optimum Newton's steps vanish at once. Where a parameter runs to infinity they keep their length while the
// curvature dies away. So a suspect point is first stepped on until it rests. Of the directions that are flat there,
// those that are flat everywhere are redundant, those that lie far out run to infinity, and the rest are flat only
// here.
#include "engine/inference/diagnosis.hpp"

#include <algorithm>

#include "engine/inference/artefacts.hpp"

namespace logsum {
namespace {

using optimize::Point;

Indices without(Indices all, const Indices& sorted) {
  std::erase_if(all, [&](Index k) { return std::ranges::binary_search(sorted, k); });
  return all;
}

class Examination {
 public:
  Examination(const Likelihood& likelihood, const optimize::Space& space, const Vector& start, Point point)
      : likelihood_(likelihood), start_(start), scale_at_start_(space.scale), space_(space), point_(std::move(point)) {}

  Diagnosis run(const std::optional<Noise>& noise, std::vector<Indices> artefacts) {
    Curvature curvature = measure();
    // Steps along an artefact would only follow the noise.
    const bool may_step = artefacts.empty();
    for (int step = 0; may_step && step < 5 && is_bent(curvature) && step_down(newton_step(curvature)); ++step)
      curvature = measure();
    if (may_step && is_suspect(curvature)) {
      if (!space_.is_convex) {
        space_ = make_space(likelihood_, point_.x);
        find_redundancy_among(members({free_, at_bound_}));
      }
      curvature = settle();
    }
    release_loose_bounds(curvature);
    Diagnosis diagnosis{.curvature = std::move(curvature), .at_bound = at_bound_, .is_at_rest = is_at_rest_};
    if (may_step && diagnosis.is_maximum()) explain_flats(diagnosis);
    diagnosis.redundancy = redundancy_;
    if (noise && artefacts.empty() && diagnosis.is_healthy())
      artefacts = find_artefacts(likelihood_.score_products(point_, false), *noise, free_);
    remove_artefacts(std::move(artefacts), diagnosis);
    diagnosis.score_products = score_products();
    diagnosis.point = std::move(point_);
    diagnosis.passes = passes_;
    return diagnosis;
  }

 private:
  [[nodiscard]] Vector unit() const { return space_.curvature().cwiseSqrt(); }
  [[nodiscard]] bool is_at_bound(Index k) const {
    return point_.x[k] == space_.lower[k] || point_.x[k] == space_.upper[k];
  }

  Point evaluate(Vector x, Order order) {
    ++passes_;
    return {likelihood_.whole()->evaluate(x, order), std::move(x)};
  }

  const Matrix& score_products() {
    if (score_products_.size() == 0) score_products_ = likelihood_.score_products(point_, true);
    return score_products_;
  }

  void move_to(Point point) {
    point_ = std::move(point);
    score_products_ = {};
  }

  Curvature measure() {
    free_.clear();
    at_bound_.clear();
    for (Index k = 0; k < point_.x.size(); ++k) {
      if (space_.lower[k] < space_.upper[k]) (is_at_bound(k) ? at_bound_ : free_).push_back(k);
    }
    return curvature_over(free_);
  }

  Curvature curvature_over(const Indices& parameters) {
    Indices redundant;
    std::ranges::set_intersection(members(redundancy_.sets), parameters, std::back_inserter(redundant));
    if (space_.is_convex || redundant.empty()) return {point_.hessian, parameters, unit(), likelihood_.interrupt()};
    ++passes_;
    const Curvature scores(likelihood_.score_products(point_, false), redundant, unit(), likelihood_.interrupt());
    return {point_.hessian, parameters, unit(), likelihood_.interrupt(), scores.flat_directions()};
  }

  void find_redundancy_among(const Indices& parameters) {
    // With fewer scores than parameters, their products are flat in some direction whatever the model.
    if (!space_.is_convex && likelihood_.units() <= parameters.size()) return;
    const Vector origin = space_.clamp(Vector::Zero(start_.size()));
    const auto centres = space_.is_convex ? std::vector{origin} : std::vector{start_, point_.x};
    passes_ += static_cast<double>(centres.size());
    redundancy_ = find_redundancy(likelihood_, centres, parameters);
  }

  [[nodiscard]] Vector newton_step(const Curvature& curvature) const { return -curvature.inverse() * point_.gradient; }

  /// A step's largest effect on the utilities, over all rows together.
  [[nodiscard]] double reach(const Vector& step) const {
    return step.size() == 0 ? 0 : step.cwiseProduct(unit()).cwiseAbs().maxCoeff();
  }

  /// Whether the parameter is large in the units of the start or in those of the estimates, with no bound ahead.
  [[nodiscard]] bool is_far_out(Index k) const {
    const double bound = point_.x[k] > 0 ? space_.upper[k] : space_.lower[k];
    return std::isinf(bound) && std::abs(point_.x[k]) * std::max(scale_at_start_[k], space_.scale[k]) > 0.1;
  }

  /// Whether the step takes such a parameter noticeably further out. It may do so with little effect on the utilities.
  [[nodiscard]] bool runs_away(const Vector& step) const {
    return !space_.is_convex &&
           std::ranges::any_of(free_, [&](Index k) { return is_far_out(k) && step[k] / point_.x[k] > 1e-3; });
  }

  /// In a narrow valley that curves, even the small gradient that the optimiser leaves changes the errors.
  [[nodiscard]] bool is_bent(const Curvature& curvature) const {
    if (space_.is_convex || free_.empty()) return false;
    const double decrement = -newton_step(curvature).dot(point_.gradient);
    const double narrowness = curvature.inverse().diagonal().cwiseProduct(point_.hessian.diagonal()).maxCoeff();
    return decrement * narrowness * narrowness > 1e-3;
  }

  bool is_suspect(const Curvature& curvature) {
    const Vector step = newton_step(curvature);
    if (curvature.flat_count() > 0 || reach(step) > 0.3 || runs_away(step)) return true;
    return !space_.is_convex && has_collinear_scores();
  }

  /// They are collinear all along a redundancy or a ridge, however the Hessian bends there.
  bool has_collinear_scores() {
    const Vector spread = score_products().diagonal().cwiseSqrt();
    const auto factor =
        optimize::Cholesky::of(optimize::scaled_part(score_products(), members({free_, at_bound_}), spread));
    return !factor || !(factor->inverse().trace() < 1e6);
  }

  /// In a curved valley a Newton step may rise before the next one falls, so a few are let through on trial.
  bool step_down(Vector step) {
    const Point from = point_;
    for (int trial = 0; trial < (space_.is_convex ? 1 : 4); ++trial) {
      if (trial > 0) step = newton_step(measure());
      move_to(evaluate(space_.clamp(point_.x + step), Order::hessian));
      if (!point_.has(Order::hessian)) break;
      if (point_.loss <= from.loss + 1e-7 + 1e-13 * std::abs(from.loss)) return true;
    }
    move_to(from);
    return false;
  }

  Curvature settle() {
    for (int round = 0;; ++round) {
      Curvature curvature = measure();
      const Vector step = newton_step(curvature);
      is_at_rest_ = !runs_away(step);
      const bool is_negligible = reach(step) < (space_.is_convex ? 1e-2 : 1e-7);
      if ((is_at_rest_ && is_negligible) || round == 100) return curvature;
      if (!step_down(step)) return measure();
    }
  }

  /// A bound does not identify a parameter that nothing presses against it, such as the λ of a nest of one.
  void release_loose_bounds(Curvature& curvature) {
    if (at_bound_.empty()) return;
    const Vector pressure = (point_.gradient + point_.hessian * newton_step(curvature)).cwiseQuotient(unit());
    Indices loose = at_bound_;
    std::erase_if(loose, [&](Index k) { return std::abs(pressure[k]) > 1e-6; });
    if (loose.empty()) return;
    const Indices flat = members(curvature_over(members({free_, loose})).flat_sets());
    const Indices held = without(loose, flat);
    if (held.size() == loose.size()) return;
    loose = without(loose, held);
    at_bound_ = without(at_bound_, loose);
    free_ = members({free_, loose});
    curvature = curvature_over(free_);
  }

  void explain_flats(Diagnosis& diagnosis) {
    const Curvature& curvature = diagnosis.curvature;
    if (curvature.flat_count() == 0) return;
    if (space_.is_convex) find_redundancy_among(members(curvature.flat_sets()));
    const Indices redundant = members(redundancy_.sets);
    for (const Indices& flat : curvature.flat_sets()) {
      Indices set = without(flat, redundant);
      if (set.empty()) continue;
      if (runs_to_infinity(set)) {
        diagnosis.infinite = members({diagnosis.infinite, set});
      } else {
        diagnosis.local_flats.push_back({set, bounds_behind(set)});
      }
    }
  }

  /// Whether they lie far out, and the fit suffers if they are brought back.
  bool runs_to_infinity(Indices set) {
    std::erase_if(set, [&](Index k) { return !is_far_out(k); });
    if (set.empty() || space_.is_convex) return !set.empty();
    Vector nearer = point_.x;
    nearer(set) *= 0.02;
    return !(evaluate(space_.clamp(nearer), Order::value).loss < point_.loss + 1e-3);
  }

  Indices bounds_behind(const Indices& set) {
    constexpr std::size_t most_tried = 20;
    Indices causes;
    for (const Index k : std::span(at_bound_).first(std::min(most_tried, at_bound_.size()))) {
      Vector inside = point_.x;
      const double stride = std::min(0.3 / space_.scale[k], 0.3 * (space_.upper[k] - space_.lower[k]));
      inside[k] += inside[k] == space_.lower[k] ? stride : -stride;
      ++passes_;
      const auto information = information_at(likelihood_, inside, set);
      if (information && information->flat_count() == 0) causes.push_back(k);
    }
    return causes;
  }

  void remove_artefacts(std::vector<Indices> artefacts, Diagnosis& diagnosis) {
    if (artefacts.empty()) return;
    flatten(artefacts, unit(), point_.hessian);
    diagnosis.curvature = measure();
    diagnosis.is_at_rest = true;
    diagnosis.artefacts = std::move(artefacts);
  }

  const Likelihood& likelihood_;
  const Vector& start_;
  const Vector& scale_at_start_;
  optimize::Space space_;
  Point point_;
  Matrix score_products_;  ///< At the point, once they have been needed.
  Indices free_;
  Indices at_bound_;
  Redundancy redundancy_;
  bool is_at_rest_ = true;
  double passes_ = 0;
};

}  // namespace

Diagnosis diagnose(const Likelihood& likelihood, const optimize::Space& space, const Vector& start, Point point,
                   const std::optional<Noise>& noise, std::vector<Indices> artefacts) {
  return Examination(likelihood, space, start, std::move(point)).run(noise, std::move(artefacts));
}

}  // namespace logsum
