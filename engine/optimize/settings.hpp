// The choices that shape one run of the optimiser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace logsum::optimize {

/// The paper's W, Δ, C and τ.
struct WmaAbs {
  std::size_t window = 10;
  double threshold = 0.01;
  std::size_t count = 1;
  double factor = 2;
};

struct Settings {
  std::string method = "trust-region";
  std::string batch = "auto";
  std::size_t batch_size = 100;  ///< Rows in each batch of `fixed`, and in the first of `wma-abs`.
  WmaAbs wma_abs;
  double max_epochs = 10'000;
  std::uint64_t seed = 1;
};

struct Iteration {
  std::size_t number = 0;
  double epochs = 0;  ///< Before its step.
  double passes = 0;
  double seconds = 0;
  double share = 1;        ///< Of the data, in its batch.
  double loss = 0;         ///< On its batch, scaled up to all the data.
  double improvement = 0;  ///< As the schedule measures it, or NaN.
};

}  // namespace logsum::optimize
