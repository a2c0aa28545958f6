// Gathering items that share an id.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/parallel.hpp"

namespace logsum {

/// Groups in the order of their keys, each with its members in ascending order.
struct Grouping {
  kernels::Buffer<std::uint32_t> first;  ///< Where each group starts in `members`, and where the last ends.
  kernels::Buffer<std::uint32_t> members;

  [[nodiscard]] bool empty() const { return first.empty(); }
  [[nodiscard]] std::size_t size() const { return empty() ? 0 : first.size() - 1; }
  std::span<std::uint32_t> operator[](std::size_t group) const {
    return {&members[first[group]], first[group + 1] - first[group]};
  }
};

/// Where each run of items with equal `value(item)` starts, and where the last ends.
template <class Value>
kernels::Buffer<std::uint32_t> find_runs(std::size_t count, const Value& value) {
  const auto differs = [value, count](std::size_t item) {
    return item == 0 || item == count || value(item) != value(item - 1);
  };
  return kernels::indices_where(count + 1, differs);
}

/// The runs in which neither of two values changes.
kernels::Buffer<std::uint32_t> joined_runs(std::span<const std::uint32_t> a, std::span<const std::uint32_t> b);
/// Keys that are equal where both are, and ordered by `a` and then by `b`.
kernels::Buffer<std::uint64_t> joined_keys(std::span<const std::uint64_t> a, std::span<const std::uint64_t> b);

bool has_repeats(std::span<const std::uint64_t> keys);

/// Gathers the runs that begin at `starts` by their keys.
Grouping group_runs(std::span<const std::uint32_t> starts, std::span<const std::uint64_t> keys);

Grouping group_by(std::span<const std::uint64_t> keys);

/// The group of each item.
kernels::Buffer<std::uint32_t> groups_of(const Grouping& grouping);

/// Each item alone.
Grouping singletons(std::size_t count);

}  // namespace logsum
