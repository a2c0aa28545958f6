#include "engine/design/grouping.hpp"

#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <numeric>

namespace logsum {

kernels::Buffer<std::uint32_t> joined_runs(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b) {
  std::vector<std::uint32_t> starts;
  std::ranges::set_union(a, b, std::back_inserter(starts));
  return kernels::tabulate(starts.size(), [&](std::size_t run) { return starts[run]; });
}

kernels::Buffer<std::uint64_t> joined_keys(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b) {
  const auto high = groups_of(group_by(a));
  const auto low = groups_of(group_by(b));
  return kernels::tabulate(a.size(), [&](std::size_t item) { return std::uint64_t{high[item]} << 32 | low[item]; });
}

kernels::Buffer<std::uint32_t> groups_of(const Grouping& grouping) {
  kernels::Buffer<std::uint32_t> groups(grouping.members.size());
  kernels::for_each_index(grouping.size(), [&](std::size_t group) {
    for (const std::uint32_t item : grouping[group]) groups[item] = static_cast<std::uint32_t>(group);
  });
  return groups;
}

bool has_repeats(std::span<const std::uint64_t> keys) {
  const auto sorted = kernels::tabulate(keys.size(), [&](std::size_t item) { return keys[item]; });
  tbb::parallel_sort(sorted.begin(), sorted.end());
  return kernels::sum_of(keys.size() - 1, [&](std::size_t item) { return sorted[item] == sorted[item + 1] ? 1 : 0; }) >
         0;
}

Grouping group_runs(std::span<const std::uint32_t> starts, std::span<const std::uint64_t> keys) {
  struct Run {
    std::uint64_t key;
    std::uint32_t start;
    std::uint32_t length;
  };
  const auto runs = kernels::tabulate(keys.size(), [&](std::size_t run) {
    return Run{keys[run], starts[run], starts[run + 1] - starts[run]};
  });
  tbb::parallel_sort(runs.begin(), runs.end(),
                     [](const Run& a, const Run& b) { return a.key != b.key ? a.key < b.key : a.start < b.start; });

  Grouping grouping{{}, kernels::Buffer<std::uint32_t>(starts.back())};
  const kernels::Buffer<std::uint32_t> offsets(runs.size());
  using Range = tbb::blocked_range<std::size_t>;
  const auto place_runs = [&](const Range& range, std::uint32_t offset, bool is_final) {
    for (std::size_t run = range.begin(); run < range.end(); offset += runs[run++].length) {
      if (!is_final) continue;
      offsets[run] = offset;
      std::iota(&grouping.members[offset], &grouping.members[offset] + runs[run].length, runs[run].start);
    }
    return offset;
  };
  tbb::parallel_scan(Range(0, runs.size()), std::uint32_t{0}, place_runs, std::plus<>());

  const auto leaders = find_runs(runs.size(), [&](std::size_t run) { return runs[run].key; });
  grouping.first = kernels::tabulate(leaders.size(), [&](std::size_t group) {
    return leaders[group] < runs.size() ? offsets[leaders[group]] : starts.back();
  });
  return grouping;
}

// Equal keys are usually neighbours already, so it is runs of them that get sorted.
Grouping group_by(std::span<const std::uint64_t> keys) {
  const auto starts = find_runs(keys.size(), [&](std::size_t item) { return keys[item]; });
  return group_runs(starts, kernels::tabulate(starts.size() - 1, [&](std::size_t run) { return keys[starts[run]]; }));
}

Grouping singletons(std::size_t count) { return {kernels::sequence(count + 1), kernels::sequence(count)}; }

}  // namespace logsum
