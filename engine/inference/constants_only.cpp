// Constants see nothing of a situation but its choice set, so the fit runs over the distinct sets, not the rows. It is
// iterative proportional fitting, whose cost is linear in the sets' sizes however many alternatives there are.
#include "engine/inference/constants_only.hpp"

#include <algorithm>
#include <cmath>

namespace logsum {

double constants_only_log_likelihood(const Census& census) {
  if (census.alternatives.empty()) return NAN;
  std::vector<double> odds;
  odds.reserve(census.alternatives.size());
  for (const Census::Alternative& each : census.alternatives)
    odds.push_back(each.chosen_weight / std::max(each.available, 1.0));
  std::size_t members = 0;
  for (const auto& entry : census.sets) members += entry.first.size();

  // Only a constant that runs to infinity takes more than a few dozen rounds.
  double best = -HUGE_VAL;
  for (std::size_t round = 0; round < 300 + 3'000'000 / members; ++round) {
    double log_likelihood = 0;
    std::vector<double> exposure(odds.size());
    for (const auto& [set, weight] : census.sets) {
      if (weight == 0) continue;
      double total = 0;
      for (const std::uint32_t alternative : set) total += odds[alternative];
      for (const std::uint32_t alternative : set) exposure[alternative] += weight / total;
      log_likelihood -= weight * std::log(total);
    }
    for (std::size_t alternative = 0; alternative < odds.size(); ++alternative) {
      const double chosen = census.alternatives[alternative].chosen_weight;
      if (chosen == 0) continue;
      log_likelihood += chosen * std::log(odds[alternative]);
      odds[alternative] = chosen / exposure[alternative];
    }
    if (log_likelihood < best + 1e-8) break;
    best = log_likelihood;
  }
  return best;
}

}  // namespace logsum
