#include "engine/design/rarity.hpp"

#include <algorithm>

#include "engine/support/hash.hpp"
#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t blocks_per_survey = 16;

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
  const auto chance_of = [&](std::size_t index) {
    double chance = share;
    for (const kernels::Group& group : packing.blocks[index].groups) {
      for (const kernels::Column& column : group.columns)
        chance = std::max(chance, blocks_per_column / packing.appearances[column.coordinate]);
    }
    return std::min(chance, 1.0);
  };
  const auto chances = kernels::tabulate(packing.blocks.size(), chance_of, 8 * blocks_per_survey);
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

/// A term in one slot of a block.
struct TermColumn {
  const double* values;
  const double* chosen;
  std::size_t slot;
  std::size_t term;  ///< Its place in the tally.
};

class Surveyor {
 public:
  explicit Surveyor(const Component& component) : component_(component) {
    for (std::size_t index = 0; const Terms::IndexTerms& alternative : component.terms().indices) {
      for (std::size_t place = first_term_.back(); const Term& term : alternative.terms)
        term_of_.emplace(index * component.terms().coordinates + term.coordinate, place++);
      first_term_.push_back(first_term_.back() + alternative.terms.size() + 1);
      ++index;
    }
    ones_.fill(1);
  }

  [[nodiscard]] std::size_t terms() const { return first_term_.back(); }

  /// Visits each column that may be rare, and with ones each slot itself.
  template <class Visit>
  void for_each_term(const PackedBlock& block, const Visit& visit) const {
    if (block.is_ragged()) return for_each_chosen_term(block, visit);
    for (const kernels::Group& group : block.groups) {
      for (std::size_t slot = 0; slot < group.slots; ++slot) {
        for_each_column(group, [&](const double* values, std::size_t term) {
          visit(TermColumn{values != nullptr ? values + slot * block.rows : ones_.data(), block.chosen,
                           group.first_slot + slot, term});
        });
      }
    }
  }

 private:
  using Rowful = std::array<double, Arranger::most_block_rows>;

  /// With null for the alternative itself.
  template <class Visit>
  void for_each_column(const kernels::Group& group, const Visit& visit) const {
    const std::vector<Terms::Term>& own = component_.terms().indices[group.index].terms;
    for (const kernels::Column& column : component_.has_zeros() ? group.columns : kernels::Columns()) {
      visit(column.values, term_of_.at(group.index * component_.terms().coordinates + column.coordinate));
    }
    visit(nullptr, first_term_[group.index] + own.size());
  }

  /// In a large set nearly every term occurs somewhere, so only the chosen alternative's tell.
  template <class Visit>
  void for_each_chosen_term(const PackedBlock& block, const Visit& visit) const {
    Rowful picked{};
    for_each_column(block.groups[0], [&](const double* values, std::size_t term) {
      for (std::size_t row = 0; row < block.sets(); ++row)
        picked[row] = values != nullptr ? values[block.cell(static_cast<std::size_t>(block.chosen[row]), row)] : 1;
      visit(TermColumn{picked.data(), zeros_.data(), 0, term});
    });
  }

  const Component& component_;
  std::vector<std::size_t> first_term_{0};
  std::unordered_map<std::size_t, std::size_t> term_of_;  ///< By index and coordinate.
  Rowful ones_;
  Rowful zeros_{};
};

}  // namespace

RarityPool find_rarity(const Component& component, std::size_t wanted) {
  if (const Situations& all = component.situations(); all.zones) {  // Among so many alternatives, few terms are rare.
    const auto score = [&](std::size_t at) {
      return all.weight_of(component.packing().situations[at]) / all.observations->total_weight;
    };
    return {kernels::sequence(all.count), kernels::tabulate(all.count, [](std::size_t /*at*/) { return 1.0; }),
            kernels::tabulate(all.count, score)};
  }
  const std::vector<Pooled> pool = pool_blocks(component.packing(), wanted);
  const Surveyor surveyor(component);
  Tally tally = kernels::reduce(
      pool.size(), std::min<std::size_t>(256, kernels::chunk_count(pool.size(), blocks_per_survey)),
      [&] { return Tally{std::vector<kernels::Occurrences>(surveyor.terms())}; },
      [&](std::size_t begin, std::size_t end, Tally& sum) {
        for (const Pooled& pooled : std::span(pool).subspan(begin, end - begin)) {
          surveyor.for_each_term(*pooled.block, [&](TermColumn seen) {
            sum.add(seen.term, kernels::count_occurrences(seen.values, seen.chosen, seen.slot, pooled.block->rows),
                    pooled.weight);
          });
        }
      });
  for (kernels::Occurrences& count : tally.counts)
    count = {1 / std::max(1.0, count.chosen), 1 / std::max(1.0, count.rejected)};

  const std::size_t size = pool.back().first + pool.back().block->situations.size();
  RarityPool result{kernels::Buffer<std::uint32_t>(size), kernels::Buffer<double>(size), kernels::Buffer<double>(size)};
  kernels::for_each_chunk(pool.size(), blocks_per_survey, [&](std::size_t begin, std::size_t end) {
    for (const Pooled& pooled : std::span(pool).subspan(begin, end - begin)) {
      const PackedBlock& block = *pooled.block;
      alignas(kernels::cache_line) std::array<double, Arranger::most_block_rows> score{};
      surveyor.for_each_term(block, [&](TermColumn seen) {
        kernels::add_rarity(seen.values, seen.chosen, seen.slot, tally.counts[seen.term], score.data(), block.rows);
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

kernels::Buffer<double> rarity_by_observation(const Design& design) {
  auto sums = kernels::tabulate(design.observations().count, [](std::size_t /*observation*/) { return 0.0; });
  for (const Component& component : design.components()) {
    const RarityPool pool = find_rarity(component, component.situations().count);
    kernels::for_each_index(pool.positions.size(), [&](std::size_t at) {
      sums[component.situations().observation_of(component.packing().situations[pool.positions[at]])] +=
          pool.scores[at];
    });
  }
  return sums;
}

}  // namespace logsum
