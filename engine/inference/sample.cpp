#include "engine/inference/sample.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/design/labels.hpp"
#include "engine/inference/constants_only.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

using Observed = Situations::Observed;

std::string family_of(const Design& design) {
  std::vector<std::string> names;
  for (const Component& component : design.components()) {
    const std::string& name = component.family().traits().name;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  std::string family =
      design.formulas().parts.size() == 1 ? names[0] : fmt::format("joint model ({})", fmt::join(names, ", "));
  if (!design.is_mixed()) return family;
  if (family.starts_with("multinomial ")) family.erase(0, family.find(' ') + 1);
  if (design.has_draws()) family = (design.formulas().panel.empty() ? "mixed " : "panel mixed ") + family;
  return design.membership() != nullptr ? "latent class " + family : family;
}

template <class Hash>
std::uint64_t sum_of_hashes(std::size_t count, const Hash& hash) {
  return kernels::reduce(
      count, kernels::chunk_count(count, kernels::light_grain), [] { return std::uint64_t{0}; },
      [&](std::size_t begin, std::size_t end, std::uint64_t& total) {
        for (; begin < end; ++begin) total += hash(begin);
      });
}

std::uint64_t fingerprint_of(const Design& design, const Component& component) {
  const Situations& all = component.situations();
  const Formulas::Part& part = component.part();
  std::vector<std::uint64_t> ids;
  for (const std::string& level : component.blueprint().levels.names) ids.push_back(mix(ids.size(), level));
  if (part.choice) {
    for (const Model::Alternative& alternative : part.choice->written->alternatives)
      ids.push_back(mix(0, alternative.id.text));
  }
  for (const double id : all.zones ? all.zones->ids() : std::span<const double>())
    ids.push_back(mix(all.zones->is_sampled() ? all.zones->sample_seed() : 0, design.binding().text(id)));
  kernels::Buffer<double> numbers;
  if (const auto observed = part.keys.find("observed"); all.chosen.empty() && observed != part.keys.end())
    numbers = design.binding().evaluate(observed->second.nodes[0], all.rows);

  const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number + 0.0); };
  return sum_of_hashes(all.count, [&](std::size_t own) {
    const std::size_t entry = all.chosen.empty() ? own : all.entry_of(own, all.chosen[own]);
    // In long data the chosen row says it all, with or without names for the alternatives.
    std::uint64_t what = all.is_outside(own, entry) ? 1 : 0;
    if (!all.is_long() && !all.chosen.empty()) what = ids[all.chosen[own]];
    if (!numbers.empty()) what = mix(0, bits(numbers[own]));
    if (!all.marks.empty()) {
      all.for_each_alternative(own, ids.size(), [&](std::size_t which, std::size_t cell) {
        what += (all.is_long() ? 2 * all.rows[cell] + 1 : ids[which]) *
                (bits((all.amounts.empty() ? all.marks : all.amounts)[cell]) >> 20);
      });
    }
    return mix(what + bits(design.observations().frequency_of(all.observation_of(own))), all.rows[entry]);
  });
}

/// What a component's observations give without any model.
struct Baseline {
  std::vector<Results::Alternative> counts;
  double null_log_likelihood = NAN;
  double constants_log_likelihood = NAN;
};

void add_shares(std::span<const double> chosen, std::vector<Results::Alternative>& counts) {
  const double total = std::accumulate(chosen.begin(), chosen.end(), 0.0);
  for (std::size_t index = 0; index < counts.size(); ++index) {
    counts[index].chosen = std::llround(chosen[index]);
    counts[index].share = total > 0 ? chosen[index] / total : 0;
  }
}

Baseline baseline_of_choice(const Component& component) {
  const Census census = take_census(component);
  Baseline baseline{
      {},
      census.null_log_likelihood(),
      census.sets.empty() || !component.situations().amounts.empty() ? NAN : constants_only_log_likelihood(census)};
  std::vector<double> chosen;
  for (const Census::Alternative& counts : census.alternatives) {
    baseline.counts.push_back(
        {component.part().choice.value().alternatives[chosen.size()].name, static_cast<std::size_t>(counts.available)});
    chosen.push_back(counts.chosen);
  }
  add_shares(chosen, baseline.counts);
  if (component.situations().observed != Observed::amounts) return baseline;
  for (Results::Alternative& good : baseline.counts)
    good.share = static_cast<double>(good.chosen) / static_cast<double>(component.situations().count);
  return {std::move(baseline.counts)};  // Amounts have a density, and so no null model.
}

Baseline baseline_of_levels(const Component& component) {
  const Levels& levels = component.blueprint().levels;
  const Situations& all = component.situations();
  const double total = std::accumulate(levels.weights.begin(), levels.weights.end(), 0.0);
  Baseline baseline{{}, -total * std::log(static_cast<double>(levels.names.size())), 0};
  for (const double weight : levels.weights)
    baseline.constants_log_likelihood += weight > 0 ? weight * std::log(weight / total) : 0;
  for (const std::string& name : levels.names) baseline.counts.push_back({name, all.count});
  std::vector<double> chosen(levels.names.size());
  for (const std::uint32_t level : all.chosen) ++chosen[level];
  add_shares(chosen, baseline.counts);
  return baseline;
}

Baseline baseline_of(const Component& component) {
  if (component.situations().observed == Observed::level) return baseline_of_levels(component);
  return component.part().choice ? baseline_of_choice(component) : Baseline{};
}

/// Observations that no component counts with add nothing to the likelihood.
double sample_size_of(const Design& design) {
  const Observations& all = design.observations();
  const auto has_all = [&](const Component& component) { return component.situations().count == all.count; };
  if (std::ranges::any_of(design.components(), has_all)) return all.total_weight;
  return kernels::sum_of(all.count, [&](std::size_t each) {
    const auto counts = [&](const Component& component) { return component.situations().counts_with(each); };
    return std::ranges::any_of(design.components(), counts) ? all.frequency_of(each) : 0;
  });
}

void describe_groups(const Design& design, Results& results) {
  const Observations& all = design.observations();
  const auto count_weighted = [&](const Grouping& groups) {
    const auto has_weight = [&](std::uint32_t observation) { return all.weight_of(observation) > 0; };
    return static_cast<std::size_t>(kernels::sum_of(
        groups.size(), [&](std::size_t group) { return std::ranges::any_of(groups[group], has_weight) ? 1 : 0; }));
  };
  results.people = count_weighted(all.people);
  results.clusters = all.clusters.empty() ? results.people : count_weighted(all.clusters);
  if (results.clusters != 1) return;
  refuse(
      "{}: data.{} has the same value in every row that has weight, which leaves no way to measure robust errors. "
      "Remove the key.",
      design.binding().table().source(), all.clusters.empty() ? "panel" : "cluster");
}

}  // namespace

double null_log_likelihood(const Design& design) {
  double sum = 0;
  for (const Component& component : design.components())
    sum += component.blueprint().is_continuation() ? 0 : baseline_of(component).null_log_likelihood;
  return sum;
}

void describe_sample(const Design& design, Results& results) {
  results.family = family_of(design);
  results.observations = design.observations().count;
  results.sample_size = sample_size_of(design);
  results.has_sampling_weights = design.formulas().weight.has_value();
  describe_groups(design, results);
  results.labels = labels_seen(design);
  for (std::size_t k = 0; k < design.model().parameters.size(); ++k) {
    if (design.formulas().index_counts[k] > 0)
      results.families.push_back({design.model().parameters[k].name, design.members().levels(k)});
  }

  std::uint64_t fingerprint = 0;
  results.null_log_likelihood = results.constants_log_likelihood = 0;
  for (const Component& component : design.components()) {
    if (component.blueprint().is_continuation()) continue;
    fingerprint += fingerprint_of(design, component);
    Baseline baseline = baseline_of(component);
    results.null_log_likelihood += baseline.null_log_likelihood;
    results.constants_log_likelihood += baseline.constants_log_likelihood;
    const Situations& all = component.situations();
    if (const Model::Outcome* outcome = component.part().outcome) {
      results.outcomes.push_back(
          {outcome->name, outcome->family.text, all.count, std::move(baseline.counts), all.depth});
    } else {
      results.alternatives = std::move(baseline.counts);
      results.depth = all.depth;
    }
  }
  results.fingerprint = fmt::format("{:016x}", fingerprint);
}

}  // namespace logsum
