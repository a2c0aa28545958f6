// Gathering items that share an id.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/memory.hpp"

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

Grouping group_by(std::span<const std::uint64_t> keys);

/// Each item alone.
Grouping singletons(std::size_t count);

}  // namespace logsum
