#include "engine/inference/sample.hpp"

#include <algorithm>

#include "engine/inference/constants_only.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

std::string family_of(const Design& design) {
  const Terms& terms = design.terms();
  const char* kernel = terms.nesting.crossed         ? "cross-nested logit"
                       : terms.nesting.nests.empty() ? "logit"
                                                     : "nested logit";
  if (design.formulas().is_mixed()) return fmt::format("{}mixed {}", design.formulas().panel ? "panel " : "", kernel);
  return terms.nesting.nests.empty() ? "multinomial logit" : kernel;
}

std::string fingerprint_of(const Design& design) {
  const Situations& situations = design.situations();
  std::vector<std::uint64_t> ids;
  for (const Model::Alternative& alternative : design.model().alternatives) ids.push_back(mix(0, alternative.id.text));
  const std::uint64_t sum = kernels::reduce(
      situations.count, kernels::chunk_count(situations.count, kernels::light_grain), [] { return std::uint64_t{0}; },
      [&](std::size_t begin, std::size_t end, std::uint64_t& total) {
        for (std::size_t situation = begin; situation < end; ++situation) {
          const std::uint32_t chosen = situations.chosen[situation];
          // In long data the chosen row says it all, with or without names for the alternatives.
          const std::uint64_t what = situations.is_long() ? 0 : ids[chosen];
          const std::uint64_t row = situations.rows[situations.entry_of(situation, chosen)];
          total += mix(what + std::bit_cast<std::uint64_t>(situations.frequency_of(situation)), row);
        }
      });
  return fmt::format("{:016x}", sum);
}

}  // namespace

void describe_sample(const Design& design, Results& results) {
  const Situations& situations = design.situations();
  results.family = family_of(design);
  results.observations = situations.count;
  results.sample_size = situations.total_weight;
  const auto count_weighted = [&](const Grouping& groups) {
    const auto has_weight = [&](std::uint32_t situation) { return situations.weight_of(situation) > 0; };
    return static_cast<std::size_t>(kernels::sum_of(
        groups.size(), [&](std::size_t group) { return std::ranges::any_of(groups[group], has_weight) ? 1 : 0; }));
  };
  results.people = count_weighted(situations.people);
  results.clusters = situations.clusters.empty() ? results.people : count_weighted(situations.clusters);
  if (results.clusters == 1) {
    refuse(
        "{}: data.{} has the same value in every row that has weight, which leaves no way to measure robust errors. "
        "Remove the key.",
        design.binding().table().source(), situations.clusters.empty() ? "panel" : "cluster");
  }
  results.has_sampling_weights = design.formulas().weight.has_value();
  results.fingerprint = fingerprint_of(design);
  const Census census = take_census(design);
  for (std::size_t index = 0; const Census::Alternative& counts : census.alternatives) {
    results.alternatives.push_back({design.model().alternatives[index++].name,
                                    static_cast<std::size_t>(counts.available),
                                    static_cast<std::size_t>(counts.chosen)});
  }
  results.null_log_likelihood = census.null_log_likelihood;
  results.constants_log_likelihood = constants_only_log_likelihood(census);
}

}  // namespace logsum
