#include "engine/estimation/bootstrap.hpp"

#include <algorithm>
#include <map>

#include "engine/estimation/clusters.hpp"
#include "engine/inference/symmetry.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/stopwatch.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_replicates = 1'000'000;
constexpr double tail = 0.025;

double quantile(const Vector& sorted, double probability) {
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<Index>(position);
  return std::lerp(sorted[below], sorted[below + 1], position - static_cast<double>(below));
}

void summarise(Vector values, Estimate& estimate) {
  if (estimate.status == Estimate::Status::fixed || values.size() < 2 || !values.allFinite()) return;
  std::sort(values.begin(), values.end());
  const double squares = (values.array() - values.mean()).square().sum();
  estimate.bootstrap_std_err = std::sqrt(squares / static_cast<double>(values.size() - 1));
  estimate.bootstrap_low = quantile(values, tail);
  estimate.bootstrap_high = quantile(values, 1 - tail);
}

/// A column for each refit that succeeded, with its deviations positive as an estimation would report them.
Matrix estimates_of(std::span<const Refit> refits, const Refitter& refitter, const Results& results) {
  const std::vector<Symmetry> symmetries = find_symmetries(refitter.design());
  Matrix estimates(refitter.optimum().size(), refits.size() - results.bootstrap.failed);
  for (Index column = 0; const Refit& refit : refits) {
    if (!refit.failure.empty()) continue;
    Vector x = refit.x;
    for (const Symmetry& symmetry : symmetries) symmetry.make_positive(x, refitter.space());
    estimates.col(column++) = x;
  }
  return estimates;
}

/// Those that average over draws or classes keep to the delta method.
void summarise_derived(const Design& design, const Matrix& estimates, Results& results) {
  Graph graph = design.formulas().graph;
  for (std::size_t index = 0; index < design.derived().size(); ++index) {
    const NodeId expression = design.derived()[index].second;
    if ((graph[expression].depends & on_statistics) != 0) continue;
    const Jet jet(graph, {&expression, 1});
    const auto value_in = [&](Index replicate) {
      return jet.at({estimates.col(replicate).data(), results.parameters.size()}, Order::value)[0];
    };
    summarise(Vector::NullaryExpr(estimates.cols(), value_in), results.derived[index]);
  }
}

void note_failures(std::span<const Refit> refits, Results& results) {
  std::map<std::string, std::size_t> counts;
  for (const Refit& refit : refits) {
    if (!refit.failure.empty()) ++counts[refit.failure];
  }
  std::vector<std::string> reasons;
  for (const auto& [failure, count] : counts) {
    results.bootstrap.failed += count;
    reasons.push_back(fmt::format("{} in {}", failure, grouped(count)));
  }
  if (reasons.empty()) return;
  results.notes.push_back(
      fmt::format("{} of {} bootstrap replicates failed: {}. The bootstrap's errors and intervals leave them out, and "
                  "so may be too small.",
                  grouped(results.bootstrap.failed), grouped(refits.size()), list_of(reasons)));
}

}  // namespace

void check_replicates(std::size_t replicates) {
  if (replicates == 1 || replicates > most_replicates)
    refuse("The bootstrap needs from 2 to {} replicates. 1,000 is usual.", grouped(most_replicates));
}

void bootstrap(const Refitter& refitter, const Options& options, Results& results) {
  const Stopwatch stopwatch;
  const Clusters clusters(refitter.design());
  const auto resample = [&](std::size_t number) {
    return clusters.resample(mix(mix(options.seed, "bootstrap"), number));
  };
  const std::vector<Refit> refits = refitter.fit_each(options.bootstrap, resample, "bootstrap replicate", options);
  results.bootstrap = {.replicates = refits.size(), .unit = std::string(clusters.name())};
  if (refits.size() < options.bootstrap) {
    results.notes.push_back(fmt::format("The bootstrap was interrupted after {} of {} replicates.",
                                        grouped(refits.size()), grouped(options.bootstrap)));
  }
  note_failures(refits, results);

  const Matrix estimates = estimates_of(refits, refitter, results);
  for (Index k = 0; k < estimates.rows(); ++k) summarise(estimates.row(k), results.parameters[k]);
  summarise_derived(refitter.design(), estimates, results);
  results.bootstrap.seconds = stopwatch.seconds();
}

}  // namespace logsum
