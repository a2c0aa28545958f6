#include "engine/estimation/screen.hpp"

#include <algorithm>

#include "engine/optimize/sampler.hpp"

namespace logsum {
namespace {

using optimize::Point;

// A screen has the most of these rows unless they would have more cells than this, as among thousands of zones.
constexpr double fewest_rows = 200;
constexpr double most_rows = 1500;
constexpr double most_cells = 1e6;
constexpr double rows_per_parameter = 12;
constexpr double largest_share = 0.25;  // Above it, a sample saves too little to be worth its noise.
constexpr double most_screening_steps = 100;
// In units of a row's weight: a Newton decrement at which a descent has levelled out, and a loss that it cannot make
// up.
constexpr double level_goal = 0.5;
constexpr double hopeless_gap = 25;

/// A sample may miss a rare term or be separated by it, so its loss gets a weak pull towards a known optimum.
class Anchored : public optimize::Batch {
 public:
  Anchored(std::shared_ptr<const Batch> sample, Vector anchor, Vector stiffness)
      : sample_(std::move(sample)), anchor_(std::move(anchor)), stiffness_(std::move(stiffness)) {}

  [[nodiscard]] double share() const override { return sample_->share(); }
  [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
    optimize::Evaluation evaluation = sample_->evaluate(x, order);
    optimize::add_pull(stiffness_, x - anchor_, evaluation);
    return evaluation;
  }

 private:
  std::shared_ptr<const Batch> sample_;
  Vector anchor_;
  Vector stiffness_;
};

optimize::Settings settings_for(const optimize::Batch& batch) {
  return {.batch = "full", .max_epochs = most_screening_steps * batch.share()};
}

}  // namespace

Screen::Screen(const Problem& problem, const Point& known, std::uint64_t seed)
    : problem_(problem), batch_(problem.likelihood->whole()) {
  const Likelihood& likelihood = *problem.likelihood;
  const auto rows = static_cast<double>(likelihood.rows());
  const auto parameters = static_cast<double>(known.x.size());
  const auto classes = static_cast<double>(problem.design.classes());
  const double least_units = classes > 1 ? 200 * classes : 100;
  double situations = 0;
  double cells = 0;
  for (const Component& component : problem.design.components()) {
    situations += static_cast<double>(component.situations().count);
    cells += component.packing().cells;
  }
  const double least_rows = std::clamp(most_cells / cells * situations, fewest_rows, most_rows);
  const double needed = std::max(std::max(least_rows, rows_per_parameter * parameters) / situations,
                                 least_units / static_cast<double>(likelihood.units()));
  // Classes differ by more than a few draws' noise.
  const bool is_simulated = problem.design.has_draws() && problem.design.classes() == 1;
  const double share = needed < (is_simulated ? 1 : classes > 1 ? 2 * largest_share : largest_share) ? needed : 1;
  if (share == 1 && !is_simulated) return;

  optimize::Sample sample = optimize::Sampler(likelihood, seed, false).by_importance(share, share);
  sample.precision = std::min(1.0, likelihood.least_precision());
  // A class may end up anywhere, and least likely where a useless one has run off to.
  const Vector& anchor = classes > 1 ? problem.start : known.x;
  batch_ = std::make_shared<Anchored>(likelihood.subset(sample), anchor, 0.3 * problem.space.scale.cwiseAbs2());
  row_weight_ = problem.space.mass / (share * rows);
  resolution_ = 0.03 * row_weight_;
  doubt_ = (3 + std::sqrt(parameters)) * row_weight_;
  if (!is_simulated) return;
  // So few draws make optima of their own, as for each sign of a deviation. Their noise grows with a panel's length.
  const auto people = static_cast<double>(likelihood.units());
  resolution_ = 0.25 * (rows / people) * std::sqrt(share * people) * row_weight_;
  doubt_ = 0;
}

optimize::Outcome Screen::descend_holding(const Vector& start, const optimize::Indices& held) const {
  optimize::Space space = problem_.space;
  space.lower(held) = space.upper(held) = start(held);
  return minimize(optimize::Indivisible(batch_), space, start, settings_for(*batch_), {}, level_goal * row_weight_);
}

optimize::Outcome Screen::descend(const Vector& start, double rival) const {
  const optimize::Indivisible sum(batch_);
  const optimize::Settings settings = settings_for(*batch_);
  const double goal = is_exact() ? optimize::tolerance : 0.02 * row_weight_;
  if (std::isinf(rival)) return minimize(sum, problem_.space, start, settings, {}, goal);

  const double unit = is_exact() ? problem_.space.mass / static_cast<double>(problem_.likelihood->rows()) : row_weight_;
  optimize::Outcome rough = minimize(sum, problem_.space, start, settings, {}, level_goal * unit);
  if (rough.stop != optimize::Stop::converged) return rough;
  if (rough.point.loss > rival + doubt_ + hopeless_gap * unit) {
    rough.stop = optimize::Stop::no_progress;
    return rough;
  }
  optimize::Outcome outcome = resume(sum, problem_.space, std::move(rough.point), settings, {}, goal);
  outcome.passes += rough.passes;
  return outcome;
}

}  // namespace logsum
