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
  const std::size_t rows = block.situations.size();
  double block_weight = 0;
  for (const kernels::Group& group : block.groups) {
    const kernels::SlotCount count = kernels::count_slot(block, block.offset, group.first_slot, rows);
    census.alternatives[group.alternative] += count;
    block_weight += count.chosen_weight;
  }
  const auto same_set = [&](std::size_t a, std::size_t b) {
    for (std::size_t slot = 0; slot < block.slots; ++slot) {
      if (block.offset[slot * block.rows + a] != block.offset[slot * block.rows + b]) return false;
    }
    return true;
  };
  std::vector<std::uint32_t> set;
  for (std::size_t first = 0, end = 0; first < rows; first = end) {
    double weight = 0;
    if (block.offset == nullptr) std::tie(weight, end) = std::pair(block_weight, rows);
    for (; end < rows && same_set(first, end); ++end) weight += block.weight[end];
    set.clear();
    for (const kernels::Group& group : block.groups) {
      if (block.is_open(group.first_slot, first)) set.push_back(static_cast<std::uint32_t>(group.alternative));
    }
    census.sets[set] += weight;
  }
}

}  // namespace

Census& Census::operator+=(const Census& other) {
  for (std::size_t index = 0; index < alternatives.size(); ++index) alternatives[index] += other.alternatives[index];
  for (const auto& [set, weight] : other.sets) sets[set] += weight;
  null_log_likelihood += other.null_log_likelihood;
  return *this;
}

Census take_census(const Design& design) {
  const Packing& packing = design.packing();
  Census total = kernels::reduce(
      packing.blocks.size(), leaves(packing),
      [&] { return Census{std::vector<Census::Alternative>(design.model().alternatives.size())}; },
      [&](std::size_t begin, std::size_t end, Census& census) {
        const auto count = census.alternatives.empty() ? count_unlabelled : count_labelled;
        for (std::size_t index = begin; index < end; ++index) count(packing.blocks[index], census);
      });
  for (const auto& [set, weight] : total.sets)
    total.null_log_likelihood -= weight * std::log(static_cast<double>(set.size()));
  return total;
}

}  // namespace logsum
