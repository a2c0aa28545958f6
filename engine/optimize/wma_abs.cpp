#include "engine/optimize/wma_abs.hpp"

#include <utility>

#include "engine/optimize/schedule.hpp"

namespace logsum::optimize {

double WmaAbsRule::next_size(double loss) {
  window_.push_back(loss);
  if (window_.size() > parameters_.window) window_.pop_front();
  double weight = 0;
  double sum = 0;
  for (const double value : window_) sum += ++weight * value;
  const double previous = std::exchange(average_, sum / (weight * (weight + 1) / 2));
  if (window_.size() == 1 && std::isnan(previous)) return size_;

  improvement_ = (previous - average_) / std::abs(previous);
  low_count_ = improvement_ >= parameters_.threshold ? 0 : low_count_ + 1;
  if (low_count_ == parameters_.count) {
    low_count_ = 0;
    size_ *= parameters_.factor;
  }
  return size_;
}

namespace {

class WmaAbsSchedule : public Schedule {
 public:
  WmaAbsSchedule(const Settings& settings, Sampler& sampler)
      : sampler_(sampler),
        first_size_(static_cast<double>(settings.batch_size)),
        rule_(settings.wma_abs, first_size_) {}

  Stage first() override { return sampler_.uniform(first_size_); }

  Plan plan(const Standing& standing) override {
    const double size = rule_.next_size(standing.point.loss);
    return {sampler_.uniform(size), Step::checked, rule_.improvement()};
  }

 private:
  Sampler& sampler_;
  double first_size_;
  WmaAbsRule rule_;
};

}  // namespace

std::unique_ptr<Schedule> make_wma_abs(const Settings& settings, Sampler& sampler) {
  return std::make_unique<WmaAbsSchedule>(settings, sampler);
}

}  // namespace logsum::optimize
