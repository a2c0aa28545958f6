#include "engine/optimize/schedule.hpp"

namespace logsum::optimize {
namespace {

/// A fresh batch of the same size at every step.
class Fixed : public Schedule {
 public:
  Fixed(Sampler& sampler, double rows) : sampler_(sampler), rows_(rows) {}

  Stage first() override { return sampler_.uniform(rows_); }
  Plan plan(const Standing& /*standing*/) override { return {first()}; }

 private:
  Sampler& sampler_;
  double rows_;
};

}  // namespace

const std::vector<std::string>& batch_names() {
  static const std::vector<std::string> names{"auto", "wma-abs", "fixed", "full"};
  return names;
}

std::unique_ptr<Schedule> make_schedule(const Settings& settings, Sampler& sampler, const Space& space,
                                        const StepRule& rule, double goal) {
  if (settings.batch == "auto" && sampler.sum().divisible() != nullptr)
    return make_auto_schedule(sampler, space, rule.is_second_order(), goal);
  if (settings.batch == "wma-abs") return make_wma_abs(settings, sampler);
  return std::make_unique<Fixed>(sampler,
                                 settings.batch == "fixed" ? static_cast<double>(settings.batch_size) : HUGE_VAL);
}

}  // namespace logsum::optimize
