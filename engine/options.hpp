// The choices that a caller may make. The defaults are right for nearly every model.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "optimize/settings.hpp"

namespace logsum {

struct Results;

struct Options {
  std::string method = "trust-region";
  std::string batch = "auto";
  std::optional<double> max_epochs;  ///< 10,000, or 100 with a fixed batch.

  /// For the batches `wma-abs` and `fixed`.
  struct Batches {
    std::optional<std::size_t> size;    ///< 10 rows a parameter, and at least 100.
    std::optional<std::string> preset;  ///< "simple", or from 50 parameters "complex".
    std::optional<std::size_t> window, count;
    std::optional<double> threshold, factor;
  } batches;

  std::shared_ptr<const Results> start;  ///< Parameters that it has start at its values.
  /// Each is run in full. Left out, a model that is not concave is tried from as many as it needs.
  std::optional<std::size_t> starts;
  std::optional<std::size_t> draws;  ///< For each person. Left out, there are as many as accuracy needs.
  /// Replaces the model's number of classes. Of several, the best by BIC is kept.
  std::vector<std::size_t> classes;
  std::size_t bootstrap = 0;  ///< Replicates.
  std::uint64_t seed = 1;

  std::size_t threads = 0;  ///< 0 is all that the process may use. The results do not depend on it.
  /// Set it from any thread, or a signal handler, to stop the run.
  const std::atomic<bool>* interrupt = nullptr;
  std::function<void(const optimize::Iteration&)> on_progress;
  /// Told in a line of text how far a search, a validation or a bootstrap has come. The calls never overlap.
  std::function<void(const std::string&)> on_status;
};

}  // namespace logsum
