// Which batch comes next: the `--batch` of the command line.
#pragma once

#include "engine/optimize/sampler.hpp"
#include "engine/optimize/settings.hpp"
#include "engine/optimize/step_rule.hpp"

namespace logsum::optimize {

/// The point about to be stepped from.
struct Standing {
  const Point& point;
  Outlook outlook;
  bool is_stuck;  ///< The last step on this batch failed.
};

class Schedule {
 public:
  virtual ~Schedule() = default;

  virtual Stage first() = 0;

  /// The step to take from a batch that is being left.
  enum class Step : std::uint8_t { checked, trusted, none };

  struct Plan {
    std::optional<Stage> next;  ///< Nothing, to stay on the batch.
    Step step = Step::checked;
    double improvement = NAN;
  };

  /// Called before each step, until the batch is the whole.
  virtual Plan plan(const Standing& standing) = 0;
};

const std::vector<std::string>& batch_names();
std::unique_ptr<Schedule> make_schedule(const Settings& settings, Sampler& sampler, const Space& space,
                                        const StepRule& rule, double goal);

std::unique_ptr<Schedule> make_wma_abs(const Settings& settings, Sampler& sampler);
std::unique_ptr<Schedule> make_auto_schedule(Sampler& sampler, const Space& space, bool has_hessian, double goal);

}  // namespace logsum::optimize
