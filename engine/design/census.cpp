#include "engine/design/census.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t blocks_per_task = 32;

std::size_t leaves(const Packing& packing) {
  return std::min<std::size_t>(256, kernels::chunk_count(packing.blocks.size(), blocks_per_task));
}

void count_unlabelled(const PackedBlock& block, Census& census) {
  for (std::size_t row = 0; row < block.situations.size(); ++row) {
    std::size_t size = block.slots_in(row);
    for (std::size_t slot = 0; block.offset != nullptr && slot < block.slots_in(row); ++slot)
      size -= block.is_open(slot, row) ? 0 : 1;
    census.null_log_likelihood -= block.weight[row] * std::log(static_cast<double>(size));
  }
}

void count_labelled(const PackedBlock& block, Census& census) {
  const auto same_set = [&](std::size_t a, std::size_t b) {
    for (std::size_t slot = 0; block.offset != nullptr && slot < block.slots; ++slot) {
      if (block.is_open(slot, a) != block.is_open(slot, b)) return false;
    }
    return true;
  };
  std::vector<std::uint32_t> set;
  for (std::size_t first = 0, end = 0; first < block.situations.size(); first = end) {
    double weight = 0;
    for (; end < block.situations.size() && same_set(first, end); ++end) weight += block.weight[end];
    set.clear();
    for (std::size_t slot = 0; slot < block.slots; ++slot) {
      if (block.is_open(slot, first)) set.push_back(static_cast<std::uint32_t>(block.groups[slot].alternative));
    }
    census.null_log_likelihood -= weight * std::log(static_cast<double>(set.size()));

    census.sets[set] += weight;
    for (const std::uint32_t alternative : set)
      census.alternatives[alternative].available += static_cast<double>(end - first);
  }
  for (std::size_t row = 0; row < block.situations.size(); ++row) {
    Census::Alternative& chosen = census.alternatives[block.groups[static_cast<int>(block.chosen[row])].alternative];
    chosen.chosen += 1;
    chosen.chosen_weight += block.weight[row];
  }
}

}  // namespace

Census& Census::operator+=(const Census& other) {
  for (std::size_t index = 0; index < alternatives.size(); ++index) {
    alternatives[index].available += other.alternatives[index].available;
    alternatives[index].chosen += other.alternatives[index].chosen;
    alternatives[index].chosen_weight += other.alternatives[index].chosen_weight;
  }
  for (const auto& [set, weight] : other.sets) sets[set] += weight;
  null_log_likelihood += other.null_log_likelihood;
  return *this;
}

Census take_census(const Design& design) {
  const Packing& packing = design.packing();
  return kernels::reduce(
      packing.blocks.size(), leaves(packing),
      [&] { return Census{std::vector<Census::Alternative>(design.model().alternatives.size())}; },
      [&](std::size_t begin, std::size_t end, Census& census) {
        const auto count = census.alternatives.empty() ? count_unlabelled : count_labelled;
        for (std::size_t index = begin; index < end; ++index) count(packing.blocks[index], census);
      });
}

}  // namespace logsum
