#include "engine/search/units.hpp"

#include <algorithm>

namespace logsum::searching {
namespace {

using kernels::marks_per_word;

bool varies_in(const Grouping& units, const Observations& observations, const Variable& variable) {
  const auto varies = [&](std::size_t unit) {
    const Bin first = variable.bins[observations.first_entry(units[unit][0])];
    return std::ranges::any_of(units[unit], [&](std::uint32_t observation) {
      const std::span own(&variable.bins[observations.first_entry(observation)], observations.entries(observation));
      return std::ranges::count(own, first) < std::ssize(own);
    });
  };
  return static_cast<bool>(find_offenders(units.size(), varies));
}

/// By the variables with the fewest candidates first, for they have the most in common within a block.
kernels::Buffer<std::uint32_t> sorted(const Grouping& units, const Observations& observations,
                                      std::vector<const Variable*> variables) {
  std::ranges::stable_sort(variables, {}, [](const Variable* variable) { return variable->edges.size(); });
  std::vector<std::uint64_t> keys(units.size());
  for (std::size_t patterns = 1; const Variable* variable : variables) {
    if (patterns > units.size()) break;
    patterns *= variable->edges.size() - 1;
    std::vector<std::size_t> stretches(variable->bin_count());
    for (std::size_t bin = 0; bin < stretches.size(); ++bin)
      stretches[bin] = std::ranges::upper_bound(variable->edges, bin) - variable->edges.begin();
    kernels::for_each_index(keys.size(), [&](std::size_t unit) {
      const Bin bin = variable->bins[observations.first_entry(units[unit][0])];
      keys[unit] = keys[unit] * variable->edges.size() + stretches[bin];
    });
  }
  return group_by(keys).members;
}

}  // namespace

Units::Units(const Design& design, std::span<const Variable> variables)
    : clusters_(design),
      are_people_(!design.observations().people.empty() &&
                  (design.is_mixed() || std::ranges::any_of(design.model().outcomes, &Model::Outcome::is_per_person))),
      by_observation_(design.observations().count),
      bins_(variables.size()),
      below_(variables.size()) {
  const Observations& observations = design.observations();
  const Grouping alone = singletons(observations.count);
  const Grouping& groups = are_people_ ? observations.people : alone;
  std::vector<const Variable*> constant;
  for (const Variable& variable : variables) {
    if (!varies_in(groups, observations, variable)) constant.push_back(&variable);
  }

  const kernels::Buffer<std::uint32_t> order = sorted(groups, observations, constant);
  first_observations_ = kernels::tabulate(order.size(), [&](std::size_t unit) { return groups[order[unit]][0]; });
  clusters_by_unit_ =
      kernels::tabulate(size(), [&](std::size_t unit) { return clusters_.of(first_observation(unit)); });
  everyone_.resize(padded_size() / marks_per_word);
  for (std::uint32_t unit = 0; unit < size(); ++unit) {
    for (const std::uint32_t observation : groups[order[unit]]) by_observation_[observation] = unit;
    everyone_[unit / marks_per_word] |= Marks{1} << unit % marks_per_word;
  }
  for (const Variable* variable : constant) {
    const auto number = static_cast<std::size_t>(variable - variables.data());
    bins_[number] = kernels::tabulate(
        size(), [&](std::size_t unit) { return variable->bins[observations.first_entry(first_observation(unit))]; });
    mark_bins(number, variable->bin_count());
  }
}

void Units::mark_bins(std::size_t variable, std::size_t bin_count) {
  std::vector<std::vector<Marks>>& below = below_[variable];
  below.assign(bin_count + 1, std::vector<Marks>(everyone_.size()));
  for (std::size_t unit = 0; unit < size(); ++unit)
    below[bins_[variable][unit] + 1][unit / marks_per_word] |= Marks{1} << unit % marks_per_word;
  for (std::size_t bin = 1; bin <= bin_count; ++bin)
    std::ranges::transform(below[bin], below[bin - 1], below[bin].begin(), std::bit_or<>());
}

std::vector<Marks> Units::marks(const Segment& segment) const {
  std::vector<Marks> marks = everyone_;
  for (const auto& [variable, first, end] : segment) {
    if (varies_within(variable)) continue;
    for (std::size_t word = 0; word < marks.size(); ++word)
      marks[word] &= below_[variable][end][word] & ~below_[variable][first][word];
  }
  return marks;
}

}  // namespace logsum::searching
