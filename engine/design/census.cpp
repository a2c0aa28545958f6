#include "engine/design/census.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t blocks_per_task = 32;

std::size_t leaves(const Packing& packing) { return std::min<std::size_t>(256, kernels::chunk_count(packing.blocks.size(), blocks_per_task)); }

void count_block(const PackedBlock& block, Census& census) {
  const bool is_labelled = !census.alternatives.empty();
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
      if (block.is_open(slot, first)) set.push_back(static_cast<std::uint32_t>(is_labelled ? block.groups[slot].alternative : slot));
    }
    census.null_log_likelihood -= weight * std::log(static_cast<double>(set.size()));
    if (!is_labelled) continue;
    census.sets[set] += weight;
    for (const std::uint32_t alternative : set) census.alternatives[alternative].available += static_cast<double>(end - first);
  }
  for (std::size_t row = 0; is_labelled && row < block.situations.size(); ++row) {
    Census::Alternative& chosen = census.alternatives[block.groups[static_cast<std::size_t>(block.chosen[row])].alternative];
    chosen.chosen += 1;
    chosen.chosen_weight += block.weight[row];
  }
}

/// Occurrences of each alternative's terms, then of the alternative itself.
struct Tally {
  std::vector<kernels::Occurrences> counts;

  Tally& operator+=(const Tally& other) {
    for (std::size_t index = 0; index < counts.size(); ++index) {
      counts[index].chosen += other.counts[index].chosen;
      counts[index].rejected += other.counts[index].rejected;
    }
    return *this;
  }
};

/// Calls `visit(values, is_chosen, is_rejected, index in the tally)` for each slot of each column, and for each slot's choices.
template <class Visit>
void for_each_term(const PackedBlock& block, const Terms& terms, std::span<const std::size_t> first_term, kernels::Arena& arena,
                   const Visit& visit) {
  arena.clear();
  double* is_chosen = arena.allocate(block.rows);
  double* is_rejected = arena.allocate(block.rows);
  for (const kernels::Group& group : block.groups) {
    const std::vector<Terms::Term>& own = terms.alternatives[group.alternative].terms;
    for (std::size_t slot = 0; slot < group.slots; ++slot) {
      const auto here = static_cast<double>(group.first_slot + slot);
      for (std::size_t row = 0; row < block.rows; ++row) {
        is_chosen[row] = block.chosen[row] == here ? 1 : 0;
        is_rejected[row] = 1 - is_chosen[row];
      }
      for (std::size_t term = 0; const kernels::Column& column : group.columns) {
        while (own[term].coordinate != column.coordinate) ++term;
        visit(column.values + slot * block.rows, is_chosen, is_rejected, first_term[group.alternative] + term);
      }
      visit(is_chosen, is_chosen, is_rejected, first_term[group.alternative] + own.size());
    }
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
      packing.blocks.size(), leaves(packing), [&] { return Census{std::vector<Census::Alternative>(design.model().alternatives.size())}; },
      [&](std::size_t begin, std::size_t end, Census& census) {
        for (std::size_t index = begin; index < end; ++index) count_block(packing.blocks[index], census);
      });
}

kernels::Buffer<double> rarity(const Design& design) {
  const Packing& packing = design.packing();
  const Terms& terms = design.terms();
  std::vector<std::size_t> first_term{0};
  for (const Terms::Alternative& alternative : terms.alternatives) first_term.push_back(first_term.back() + alternative.terms.size() + 1);

  Tally tally = kernels::reduce(
      packing.blocks.size(), leaves(packing), [&] { return Tally{std::vector<kernels::Occurrences>(first_term.back())}; },
      [&](std::size_t begin, std::size_t end, Tally& sum) {
        kernels::Arena arena(4096);
        for (const PackedBlock& block : std::span(packing.blocks).subspan(begin, end - begin)) {
          for_each_term(block, terms, first_term, arena, [&](const double* values, const double* chosen, const double* rejected, std::size_t term) {
            const kernels::Occurrences found = kernels::count_occurrences(values, chosen, rejected, block.rows);
            sum.counts[term].chosen += found.chosen;
            sum.counts[term].rejected += found.rejected;
          });
        }
      });
  for (kernels::Occurrences& count : tally.counts) count = {1 / std::max(1.0, count.chosen), 1 / std::max(1.0, count.rejected)};

  kernels::Buffer<double> scores(packing.situations.size());
  kernels::for_each_chunk(packing.blocks.size(), blocks_per_task, [&](std::size_t begin, std::size_t end) {
    kernels::Arena arena(4096);
    kernels::Arena score_arena(4096);
    for (const PackedBlock& block : std::span(packing.blocks).subspan(begin, end - begin)) {
      score_arena.clear();
      double* score = score_arena.filled(block.rows, 0.0);
      for_each_term(block, terms, first_term, arena, [&](const double* values, const double* chosen, const double* /*rejected*/, std::size_t term) {
        kernels::add_rarity(values, chosen, tally.counts[term], score, block.rows);
      });
      for (std::size_t row = 0; row < block.situations.size(); ++row) scores[block.position + row] = score[row] * block.weight[row];
    }
  });
  return scores;
}

}  // namespace logsum
