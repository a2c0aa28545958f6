#include "engine/design/grouping.hpp"

#include <tbb/parallel_scan.h>
#include <tbb/parallel_sort.h>

#include <numeric>

#include "kernels/parallel.hpp"

namespace logsum {

// Equal keys are usually neighbours already, so it is runs of them that get sorted.
Grouping group_by(std::span<const std::uint64_t> keys) {
  struct Run {
    std::uint64_t key;
    std::uint32_t start;
    std::uint32_t length;
  };
  const auto starts =
      kernels::indices_where(keys.size(), [&](std::size_t item) { return item == 0 || keys[item] != keys[item - 1]; });
  const auto runs = kernels::tabulate(starts.size(), [&](std::size_t run) {
    const std::size_t end = run + 1 < starts.size() ? starts[run + 1] : keys.size();
    return Run{keys[starts[run]], starts[run], static_cast<std::uint32_t>(end - starts[run])};
  });
  tbb::parallel_sort(runs.begin(), runs.end(),
                     [](const Run& a, const Run& b) { return a.key != b.key ? a.key < b.key : a.start < b.start; });

  Grouping grouping{{}, kernels::Buffer<std::uint32_t>(keys.size())};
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

  const auto leaders = kernels::indices_where(
      runs.size(), [&](std::size_t run) { return run == 0 || runs[run].key != runs[run - 1].key; });
  grouping.first = kernels::tabulate(leaders.size() + 1, [&](std::size_t group) {
    return group < leaders.size() ? offsets[leaders[group]] : static_cast<std::uint32_t>(keys.size());
  });
  return grouping;
}

Grouping singletons(std::size_t count) {
  const auto identity = [](std::size_t item) { return static_cast<std::uint32_t>(item); };
  return {kernels::tabulate(count + 1, identity), kernels::tabulate(count, identity)};
}

}  // namespace logsum
