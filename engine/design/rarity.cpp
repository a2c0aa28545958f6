#include "engine/design/rarity.hpp"

#include <algorithm>

#include "engine/hash.hpp"
#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t blocks_per_task = 16;

struct Pooled {
  const PackedBlock* block;
  double weight;
  std::size_t first;  ///< Its place in the pool.
};

/// Reads only which columns the blocks have, not their numbers.
std::vector<Pooled> pool_blocks(const Packing& packing, std::size_t wanted) {
  constexpr double blocks_per_column = 8;
  const double share = static_cast<double>(wanted) / static_cast<double>(packing.situations.size());
  std::vector<Pooled> pool;
  std::size_t size = 0;
  const auto chances = kernels::tabulate(packing.blocks.size(), [&](std::size_t index) {
    double chance = share;
    for (const kernels::Group& group : packing.blocks[index].groups) {
      for (const kernels::Column& column : group.columns)
        chance = std::max(chance, blocks_per_column / packing.appearances[column.coordinate]);
    }
    return std::min(chance, 1.0);
  });
  for (std::size_t index = 0; index < chances.size(); ++index) {
    if (unit_fraction(mix(0, index)) > chances[index] && index > 0) continue;
    pool.push_back({&packing.blocks[index], 1 / chances[index], size});
    size += packing.blocks[index].situations.size();
  }
  return pool;
}

/// Occurrences of each alternative's terms, then of the alternative itself.
struct Tally {
  std::vector<kernels::Occurrences> counts;

  void add(std::size_t index, kernels::Occurrences more, double weight) {
    counts[index].chosen += weight * more.chosen;
    counts[index].rejected += weight * more.rejected;
  }

  Tally& operator+=(const Tally& other) {
    for (std::size_t index = 0; index < counts.size(); ++index) add(index, other.counts[index], 1);
    return *this;
  }
};

/// Calls `visit(values, slot, index in the tally)` for each slot of each column, and with ones for the slot itself.
template <class Visit>
void for_each_term(const PackedBlock& block, const Terms& terms, std::span<const std::size_t> first_term,
                   const double* ones, const Visit& visit) {
  for (const kernels::Group& group : block.groups) {
    const std::vector<Terms::Term>& own = terms.alternatives[group.alternative].terms;
    for (std::size_t slot = 0; slot < group.slots; ++slot) {
      for (std::size_t term = 0; const kernels::Column& column : group.columns) {
        while (own[term].coordinate != column.coordinate) ++term;
        visit(column.values + slot * block.rows, group.first_slot + slot, first_term[group.alternative] + term);
      }
      visit(ones, group.first_slot + slot, first_term[group.alternative] + own.size());
    }
  }
}

}  // namespace

RarityPool find_rarity(const Design& design, std::size_t wanted) {
  const std::vector<Pooled> pool = pool_blocks(design.packing(), wanted);
  const Terms& terms = design.terms();
  std::vector<std::size_t> first_term{0};
  for (const Terms::Alternative& alternative : terms.alternatives)
    first_term.push_back(first_term.back() + alternative.terms.size() + 1);
  kernels::Arena arena(Packer::most_block_rows * sizeof(double));
  const double* ones = arena.filled(Packer::most_block_rows, 1.0);

  Tally tally = kernels::reduce(
      pool.size(), std::min<std::size_t>(256, kernels::chunk_count(pool.size(), blocks_per_task)),
      [&] { return Tally{std::vector<kernels::Occurrences>(first_term.back())}; },
      [&](std::size_t begin, std::size_t end, Tally& sum) {
        for (const Pooled& pooled : std::span(pool).subspan(begin, end - begin)) {
          for_each_term(
              *pooled.block, terms, first_term, ones, [&](const double* values, std::size_t slot, std::size_t term) {
                sum.add(term, kernels::count_occurrences(values, pooled.block->chosen, slot, pooled.block->rows),
                        pooled.weight);
              });
        }
      });
  for (kernels::Occurrences& count : tally.counts)
    count = {1 / std::max(1.0, count.chosen), 1 / std::max(1.0, count.rejected)};

  const std::size_t size = pool.back().first + pool.back().block->situations.size();
  RarityPool result{kernels::Buffer<std::uint32_t>(size), kernels::Buffer<double>(size), kernels::Buffer<double>(size)};
  kernels::for_each_chunk(pool.size(), blocks_per_task, [&](std::size_t begin, std::size_t end) {
    for (const Pooled& pooled : std::span(pool).subspan(begin, end - begin)) {
      const PackedBlock& block = *pooled.block;
      alignas(kernels::cache_line) std::array<double, Packer::most_block_rows> score{};
      for_each_term(block, terms, first_term, ones, [&](const double* values, std::size_t slot, std::size_t term) {
        kernels::add_rarity(values, block.chosen, slot, tally.counts[term], score.data(), block.rows);
      });
      for (std::size_t row = 0; row < block.situations.size(); ++row) {
        result.positions[pooled.first + row] = static_cast<std::uint32_t>(block.position + row);
        result.weights[pooled.first + row] = pooled.weight;
        result.scores[pooled.first + row] = score[row] * block.weight[row] * pooled.weight;
      }
    }
  });
  return result;
}

}  // namespace logsum
