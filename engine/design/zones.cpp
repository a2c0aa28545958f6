#include "engine/design/zones.hpp"

#include <utility>

#include "engine/expression/explain.hpp"
#include "engine/model/joins.hpp"
#include "engine/support/hash.hpp"

namespace logsum {

Zones::Zones(const Reading& reading, const Formulas::Choice& choice, const Observations& trips)
    : formulas_(reading.formulas),
      data_(reading.data),
      sample_(reading.model.data.sample),
      seed_(mix(mix(reading.seed, "sample"), sample_)),
      rows_(kernels::sequence(data_.zones().rows())) {
  if (size() < 2) refuse("{} needs at least two rows, one for each alternative.", data_.zones().source());
  if (choice.nest_by) sort_into_nests(reading.binding, *choice.nest_by, choice.written->nests[0].by.value().key);
  ids_ = reading.binding.evaluate(choice.zone.value(), rows_);
  group_trips(reading.binding, choice.alternatives[0], trips);
}

void Zones::sort_into_nests(const Binding& binding, NodeId by, const std::string& key) {
  const auto levels = binding.evaluate(by, rows_);
  if (const auto missing = find_offenders(size(), [&](std::size_t zone) { return std::isnan(levels[zone]); })) {
    const Explanation why = explain_missing(binding, by, missing.first);
    refuse("{}: {}, so {} has no value{}. {}.", data_.zones().place(missing.first), why.cause, key, such(missing.count),
           capitalised(why.mend));
  }
  Grouping nests = group_by(comparable_values(binding, by, rows_));
  rows_ = std::move(nests.members);
  nest_starts_ = std::move(nests.first);
}

/// A trip's set follows from the rows of the skims that it reads, and from the parts of the utility that are its own.
void Zones::group_trips(const Binding& binding, const Formulas::Alternative& zone, const Observations& trips) {
  std::vector<NodeId> roots = zone.measures;
  roots.insert(roots.end(), {zone.utility, zone.available});
  const auto hashes = kernels::tabulate(trips.count, [](std::size_t /*trip*/) { return std::uint64_t{0}; });
  const auto parts = parts_by_side(formulas_, formulas_.graph, roots);
  for (const NodeId part : parts[Formulas::trips]) {
    const auto values = comparable_values(binding, part, trips.rows);
    kernels::for_each_index(trips.count, [&](std::size_t trip) { hashes[trip] = mix(hashes[trip], values[trip]); });
  }
  kernels::Buffer<std::uint64_t> keys;
  const auto sort_first_by = [&](const auto& value) {
    keys = joined_keys(kernels::tabulate(trips.count, value), keys.empty() ? hashes : keys);
  };
  for (const JoinedData::Pairs& pairs : data_.pairs())
    sort_first_by([&](std::size_t trip) { return pairs.by_trip[trips.rows[trip]]; });
  if (!trips.segments.of.empty())
    sort_first_by([&](std::size_t trip) { return std::uint64_t{trips.segments.of[trip]}; });
  alike_ = group_by(keys.empty() ? hashes : keys);
  kinds_ = groups_of(alike_);
  leaders_ = kernels::tabulate(alike_.size(), [&](std::size_t kind) { return trips.rows[alike_[kind][0]]; });
}

/// Floyd's algorithm, over the zones but the chosen one.
void Zones::draw_sample(std::uint32_t row, std::uint32_t chosen, std::uint32_t* slots, kernels::Arena& arena) const {
  constexpr std::uint32_t vacant = UINT32_MAX;
  const std::size_t room = std::bit_ceil(2 * sample_);
  auto* taken = arena.filled(room, vacant);
  const auto take = [&](std::uint32_t other) {
    std::size_t place = other & (room - 1);
    while (taken[place] != vacant && taken[place] != other) place = (place + 1) & (room - 1);
    return std::exchange(taken[place], other) == vacant;
  };
  *slots++ = chosen;
  const std::uint64_t seed = mix(seed_, row);
  for (auto top = static_cast<std::uint32_t>(size() - sample_); top + 1 < size(); ++top) {
    auto other = static_cast<std::uint32_t>(unit_fraction(mix(seed, top)) * (top + 1));
    if (!take(other)) take(other = top);
    *slots++ = other < chosen ? other : other + 1;
  }
}

}  // namespace logsum
