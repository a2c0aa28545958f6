// `--batch auto`: a few samples that grow eightfold and favour rare terms, then the whole.
//
// A sample of a share s of the data has its own optimum about K / s from the true one, in units of the Newton
// decrement. Each tier is solved down to that sampling error and no further; more would only fit its noise.
#include <algorithm>

#include "engine/optimize/schedule.hpp"

namespace logsum::optimize {
namespace {

constexpr double growth = 8;
constexpr double pull = 0.3;
constexpr double least_units = 30;
constexpr int most_steps = 25;

class Tiers : public Schedule {
 public:
  Tiers(Sampler& sampler, Index variables) : sampler_(sampler), variables_(static_cast<double>(variables)) {
    const FiniteSum& sum = sampler.sum();
    const double least_share = std::max(std::max(2 * variables_, 100.0) / static_cast<double>(sum.rows()),
                                        least_units / static_cast<double>(sum.units()));
    // A simulated loss first gives up draws, which costs far less accuracy than giving up people.
    double precision = 1;
    while (precision / growth >= sum.least_precision()) tiers_.push_back({1, precision /= growth});
    for (double share = 1 / growth; share >= least_share; share /= growth) tiers_.push_back({share, precision});
  }

  Stage first() override {
    steps_ = 0;
    if (tiers_.empty()) return sampler_.whole();
    const auto [share, precision] = tiers_.back();
    tiers_.pop_back();
    Sample sample = sampler_.by_importance(share);
    sample.precision = precision;
    tolerance_ = 0.5 * variables_ * (share < 1 ? 1 / share : 0.1);
    return {sampler_.sum().subset(sample), false, share < 1 ? pull : 0};
  }

  Plan plan(const Standing& standing) override {
    const bool is_solved = standing.decrement < tolerance_;
    if (!is_solved && !standing.is_stuck && ++steps_ < most_steps) return {};
    return {first(), is_solved};
  }

 private:
  struct Tier {
    double share;
    double precision;
  };

  Sampler& sampler_;
  double variables_;
  std::vector<Tier> tiers_;  ///< Still to come, the next one last.
  double tolerance_ = 0;
  int steps_ = 0;
};

}  // namespace

std::unique_ptr<Schedule> make_tiers(Sampler& sampler, Index variables) { return std::make_unique<Tiers>(sampler, variables); }

}  // namespace logsum::optimize
