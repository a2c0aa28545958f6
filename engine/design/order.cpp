// A situation's sort key is the arithmetic code of its factors' zero pattern. A factor then takes key bits in
// proportion to its entropy, so a handful of common dummies and a thousand rare ones both fit in one number.
#include "engine/design/order.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t sample_size = 512;
constexpr std::size_t chunk_size = 256;
constexpr double least_saving = 6;  // Columns that sorting must save a block, to pay for itself.
constexpr int index_bits = std::countr_zero(sort_window);

/// Long data sorts first by the rows present: their number, which alternatives they are, or failing that the first.
double set_class(const Situations& situations, std::size_t situation, std::size_t alternatives) {
  if (situations.alternative.empty())
    return static_cast<double>(std::min<std::size_t>(situations.entries(situation), 0xFFFF));
  const std::span present(&situations.alternative[situations.first[situation]], situations.entries(situation));
  if (alternatives > 16) return std::min(present[0], 0xFFFFU);
  unsigned mask = 0;
  for (const std::uint32_t alternative : present) mask |= 1U << alternative;
  return mask;
}

/// One for each index, those with the most levels first.
std::vector<const Lookup*> lookups_to_sort_by(const Terms& terms) {
  std::vector<const Lookup*> lookups;
  for (const Terms::IndexTerms& index : terms.indices) {
    for (const Lookup& lookup : index.lookups) {
      if (std::ranges::count(lookups, lookup.index(), &Lookup::index) == 0) lookups.push_back(&lookup);
    }
  }
  std::ranges::stable_sort(lookups, std::greater<>(), &Lookup::size);
  return lookups;
}

/// Narrows each [low, low + width) to the part that `level(position)` has among so many.
template <class Level>
void narrow_by_level(std::size_t levels, std::span<double> low, double* width, const Level& level) {
  const double part = 1 / static_cast<double>(levels);
  for (std::size_t at = 0; at < low.size(); ++at) low[at] += (width[at] *= part) * static_cast<double>(level(at));
}

}  // namespace

Pattern find_pattern(const Situations& situations, const Terms& terms, const Binding& binding, bool is_ragged) {
  if (situations.count == 0 || situations.zones) return {};
  std::map<NodeId, double> uses;
  for (const Terms::IndexTerms& alternative : terms.indices) {
    uses[alternative.available] += static_cast<double>(alternative.width() + 4);
    for (const Terms::Term& term : alternative.terms) {
      for (const NodeId factor : term.is_looked_up ? std::span<const NodeId>() : term.factors) ++uses[factor];
    }
  }
  std::vector<NodeId> factors;
  factors.reserve(uses.size());
  for (const auto& use : uses) factors.push_back(use.first);
  // Situations' first rows, and in long data their last too.
  std::vector<std::uint32_t> sample(situations.is_long() ? 2 * sample_size : sample_size);
  for (std::size_t index = 0; index < sample.size(); ++index) {
    const Rows rows = situations.rows_of(index % sample_size * situations.count / sample_size);
    sample[index] = rows[index < sample_size ? 0 : rows.size() - 1];
  }
  kernels::Arena arena;
  const auto values = binding.run(Program(binding.graph(), factors), sample, arena);

  struct Candidate {
    double worth;
    NodeId factor;
    double share;
  };
  Pattern pattern;
  std::vector<Candidate> candidates;
  double saving = 0;
  for (std::size_t index = 0; index < factors.size(); ++index) {
    if (values[index].uniform) continue;
    const std::span firsts(values[index].values, sample_size);
    const std::span lasts(values[index].values + sample.size() - sample_size, sample_size);
    const auto zeros = static_cast<double>(std::ranges::count(firsts, 0.0));
    if (zeros < 0.05 * sample_size) continue;
    pattern.has_zeros = true;
    if (situations.is_long() &&
        !std::ranges::equal(firsts, lasts, [](double a, double b) { return (a == 0) == (b == 0); }))
      continue;
    const double share = (sample_size - zeros + 0.5) / (sample_size + 1);
    const double needlessly_stored = uses[factors[index]] * (1 - std::pow(1 - share, 64) - share);
    const double entropy = -share * std::log2(share) - (1 - share) * std::log2(1 - share);
    saving += needlessly_stored;
    candidates.push_back({needlessly_stored / entropy, factors[index], share});
  }
  if (saving < least_saving) candidates.clear();
  if (!is_ragged) pattern.lookups = lookups_to_sort_by(terms);
  pattern.has_zeros |= !pattern.lookups.empty();
  std::ranges::stable_sort(candidates, std::greater<>(), &Candidate::worth);
  factors.clear();
  for (const Candidate& candidate : candidates) {
    factors.push_back(candidate.factor);
    pattern.shares.push_back(candidate.share);
  }
  for (const Lookup* lookup : pattern.lookups) factors.push_back(lookup->index());
  if (pattern.sorts()) pattern.program = Program(binding.graph(), factors);
  return pattern;
}

kernels::Buffer<std::uint32_t> order_by(const Pattern& pattern, const Situations& situations, const Terms& terms,
                                        const Binding& binding, bool is_ragged) {
  if (situations.zones)
    return kernels::tabulate(situations.count, [&](std::size_t at) { return situations.zones->alike().members[at]; });
  const Segments& segments = situations.observations->segments;
  const bool sorts_by_segment = !segments.of.empty() && !is_ragged;
  const bool sorts_by_set = situations.is_long() && !is_ragged;
  if (!pattern.sorts() && !sorts_by_set && !sorts_by_segment) return kernels::sequence(situations.count);
  const kernels::Buffer<std::uint64_t> keys(situations.count);
  tbb::enumerable_thread_specific<kernels::Arena> arenas;
  kernels::for_each_chunk(situations.count, chunk_size, [&](std::size_t begin, std::size_t end) {
    kernels::Arena& arena = arenas.local();
    arena.clear();
    const std::size_t count = end - begin;
    auto* first_rows = arena.allocate<std::uint32_t>(count);
    for (std::size_t index = 0; index < count; ++index) first_rows[index] = situations.first_row(begin + index);
    const Rows rows = Rows(first_rows, count).padded(arena);
    double* low = arena.filled(rows.size(), 0.0);
    double* width = arena.filled(rows.size(), 1.0);
    const auto narrow = [&](std::size_t levels, const auto& level) {
      narrow_by_level(levels, {low, count}, width, level);
    };
    if (sorts_by_segment)
      narrow(segments.names.size(), [&](std::size_t at) { return segments.of[situations.observation_of(begin + at)]; });
    if (sorts_by_set)
      narrow(1 << 16, [&](std::size_t at) { return set_class(situations, begin + at, terms.indices.size()); });
    const std::span<const Operand> outputs = binding.run(pattern.program, rows, arena);
    for (std::size_t output = pattern.shares.size(); const Lookup* lookup : pattern.lookups) {
      const double* values = expand(outputs[output++], rows.size(), arena);
      narrow(lookup->size() + 1,
             [&](std::size_t at) { return std::min<std::size_t>(lookup->level_of(values[at]), lookup->size()); });
    }
    for (std::size_t factor = 0; factor < pattern.shares.size(); ++factor)
      kernels::narrow_by_pattern(outputs[factor].values, pattern.shares[factor], low, width, rows.size());
    for (std::size_t index = 0; index < count; ++index) {
      const auto code = static_cast<std::uint64_t>(static_cast<std::int64_t>(low[index] * 0x1p47));
      keys[begin + index] = code << index_bits | (begin + index) % sort_window;
    }
  });
  kernels::for_each_chunk(keys.size(), sort_window, [&](std::size_t begin, std::size_t end) {
    kernels::sort_keys({&keys[begin], end - begin});
  });
  return kernels::tabulate(keys.size(), [&](std::size_t position) {
    return static_cast<std::uint32_t>(position / sort_window * sort_window + keys[position] % sort_window);
  });
}

}  // namespace logsum
