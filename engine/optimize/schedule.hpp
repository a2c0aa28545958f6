// Which batch comes next: the `--batch` of the command line.
#pragma once

#include "engine/optimize/sampler.hpp"
#include "engine/optimize/settings.hpp"

namespace logsum::optimize {

/// The point about to be stepped from.
struct Standing {
  double loss;
  double decrement;
  bool is_stuck;  ///< The last step on this batch failed.
};

class Schedule {
 public:
  virtual ~Schedule() = default;

  virtual Stage first() = 0;

  struct Plan {
    std::optional<Stage> next;  ///< Nothing, to stay on the batch.
    bool trusts_step = false;   ///< The step need not be checked on the batch that is being left.
    double improvement = NAN;
  };

  /// Called before each step, until the batch is the whole.
  virtual Plan plan(const Standing& standing) = 0;
};

const std::vector<std::string>& batch_names();
std::unique_ptr<Schedule> make_schedule(const Settings& settings, Sampler& sampler, Index variables);

std::unique_ptr<Schedule> make_wma_abs(const Settings& settings, Sampler& sampler);
std::unique_ptr<Schedule> make_tiers(Sampler& sampler, Index variables);

}  // namespace logsum::optimize
