// How the time of each stage falls with the number of threads.
#pragma once

#include <cmath>

#include "study.hpp"

namespace logsum {

struct ProfilePlan {
  std::vector<std::size_t> threads;  ///< By default 1, 2, 4 and so on up to all. 1 is always included.
  std::size_t repeats = 5;
  std::function<void(const std::string&)> on_progress;
};

struct Profile {
  struct Timing {
    std::size_t threads = 1;
    Spread seconds;
    double speedup = 1;  ///< Of the medians, over one thread.

    [[nodiscard]] double efficiency() const { return speedup / static_cast<double>(threads); }
    /// The share of the work that would have to be serial to explain the speedup (Karp and Flatt). NaN for one thread.
    [[nodiscard]] double serial_fraction() const { return (1 / efficiency() - 1) / (static_cast<double>(threads) - 1); }
  };

  struct Stage {
    std::string name;
    std::vector<Timing> timings;
    /// The work of one run of it, or NaN where that is not counted.
    double rows = NAN, bytes = NAN, flops = NAN;
  };

  std::string model;
  std::size_t observations = 0;
  std::size_t parameters = 0;
  std::size_t available_threads = 0;
  std::string simd;
  bool converged = false;
  std::vector<Stage> stages;  ///< Those of an estimation, their total, and one pass with the Hessian.
};

/// Reads and estimates the model over and over.
Profile profile(const Model& model, const ProfilePlan& plan, const Options& options = {});

}  // namespace logsum
