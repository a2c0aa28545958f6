// `--batch auto`: tiers, then sweeps, then the whole.
//
// Tiers are samples that grow eightfold and favour rare terms. A sample of a share s of the data has its own optimum
// about K / s from the true one, in units of the Newton decrement. Each tier is solved down to that sampling error and
// no further; more would only fit its noise.
//
// Sweeps, which need the Hessian, follow where a pass costs many times a factorisation.
#include <algorithm>
#include <bit>

#include "engine/optimize/schedule.hpp"
#include "engine/optimize/sweep.hpp"

namespace logsum::optimize {
namespace {

constexpr double growth = 8;
constexpr double pull = 0.3;
constexpr double least_units = 30;
constexpr double least_units_per_variable =
    3;                                     // However many rows they have. Fewer people would fit classes of their own.
constexpr double least_cost_of_row = 200;  // Below it, choosing among all rows costs more than Newton's few passes.
constexpr double least_cost = 2e6;         // Below it, so does packing a sample.
constexpr double most_units_per_variable = 200;  // In a tier that sweeps follow.
constexpr std::size_t most_steps_in_tier = 25;
constexpr double tier_worth = 3;  // For favouring rare terms, a tier counts as this many times its share.
constexpr double most_parts = 16;
constexpr std::size_t most_rounds = 4;

class AutoSchedule : public Schedule {
 public:
  AutoSchedule(Sampler& sampler, const Space& space, bool has_hessian, double goal)
      : sampler_(sampler),
        goal_(goal),
        is_convex_(space.is_convex),
        variables_(static_cast<double>((space.lower.array() < space.upper.array()).count())) {
    const Divisible& sum = *sampler.sum().divisible();
    const auto units = static_cast<double>(sampler.sum().units());
    const auto rows = static_cast<double>(sampler.sum().rows());
    const double factorisation = std::pow(variables_, 3) / 3;
    const double step_cost = factorisation + 60 * variables_ * variables_ + 1e5;
    // Where the loss is not convex, many short steps save more, but only large parts can be trusted with them.
    const double parts = std::min({most_parts, sum.cost() / ((is_convex_ ? 16 : 8) * step_cost), units / least_units});
    if (has_hessian && parts >= 8) parts_ = std::bit_floor(static_cast<std::size_t>(parts));

    if (has_hessian && is_convex_ && parts_ == 0 && sum.cost() < std::max(least_cost, least_cost_of_row * rows)) return;

    // A simulated loss first gives up draws, which costs far less accuracy than giving up people.
    double precision = 1;
    while (precision / growth >= sum.least_precision()) tiers_.push_back({1, precision /= growth});
    // A tier trades passes over the next one for steps of its own, so those passes must cost more than the steps.
    const double least_share = std::max({std::max(5 * variables_, 100.0) / rows,
                                         std::max(least_units, least_units_per_variable * variables_) / units,
                                         has_hessian ? 4 * factorisation / (growth * sum.cost() * precision) : 0});
    const double most_share =
        parts_ > 0 && precision == 1 ? most_units_per_variable * std::max(variables_, 10.0) / units : 1;
    largest_share_ = std::min(1 / growth, most_share);
    for (double share = largest_share_; share >= least_share; share /= growth) tiers_.push_back({share, precision});
  }

  Stage first() override {
    steps_ = 0;
    if (tiers_.empty()) return sampler_.whole();
    const auto [share, precision] = tiers_.back();
    tiers_.pop_back();
    Sample sample = sampler_.by_importance(share, largest_share_);
    sample.precision = precision;
    tier_share_ = share;
    return {sampler_.sum().subset(sample), false, share < 1 ? pull : 0};
  }

  Plan plan(const Standing& standing) override { return sweep_ ? plan_sweep(standing) : plan_tier(standing); }

 private:
  struct Tier {
    double share;
    double precision;
  };

  Plan plan_tier(const Standing& standing) {
    const double sampling_error = variables_ * (is_convex_ ? 0.3 : 0.15) / tier_share_;
    const bool is_solved = standing.outlook.decrement < sampling_error && !standing.outlook.curves_down;
    if (!is_solved && !standing.is_stuck && ++steps_ < most_steps_in_tier) return {};
    const Step step = is_solved && is_convex_ ? Step::trusted : Step::checked;
    if (!tiers_.empty() || parts_ == 0 || !is_solved) return {first(), step};
    steps_ = 0;
    sweep_ = std::make_shared<Sweep>(sampler_.sum().divisible()->parts(parts_), standing.point,
                                     std::min(tier_share_ * tier_worth, 1.0));
    return {Stage{sweep_}, step};
  }

  /// Once every part has been seen, a step only mends the error of the part just refreshed. Those to come are fresher.
  Plan plan_sweep(const Standing& standing) {
    const double decrement = standing.outlook.decrement;
    const bool is_settling = ++steps_ > parts_;
    if (!is_settling) first_round_ += decrement;
    if (standing.outlook.curves_down || (is_settling && decrement > first_round_))
      return {sampler_.whole(), Step::none};
    // The parts that are left from the first round all err the same way, so their errors add up.
    const double stale = std::max(0.0, 2 * static_cast<double>(parts_) - static_cast<double>(steps_));
    calm_steps_ = is_settling && decrement * std::max(2.0, stale * stale / 3) < goal_ ? calm_steps_ + 1 : 0;
    const bool is_done = calm_steps_ >= 2 || steps_ >= most_rounds * parts_;
    return {is_done ? sampler_.whole() : Stage{sweep_}, Step::trusted};
  }

  Sampler& sampler_;
  double goal_;
  bool is_convex_;
  double variables_;
  std::size_t steps_ = 0;

  std::vector<Tier> tiers_;  ///< Still to come, the next one last.
  double largest_share_ = 1;
  double tier_share_ = 1;

  std::size_t parts_ = 0;  ///< 0 where sweeps would not pay.
  std::shared_ptr<Sweep> sweep_;
  double first_round_ = 0;  ///< The sum of its decrements.
  std::size_t calm_steps_ = 0;
};

}  // namespace

std::unique_ptr<Schedule> make_auto_schedule(Sampler& sampler, const Space& space, bool has_hessian, double goal) {
  return std::make_unique<AutoSchedule>(sampler, space, has_hessian, goal);
}

}  // namespace logsum::optimize
