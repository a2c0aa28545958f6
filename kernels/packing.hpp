// The arithmetic of turning a table's columns into blocks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "kernels/block.hpp"

namespace logsum::kernels {

/// `result` = the `rows` of `source`, which need not be aligned, with NaN for every value that is not finite.
void gather_finite(const double* source, std::span<const std::uint32_t> rows, double* result);

/// Whether the rows follow one another.
bool are_consecutive(std::span<const std::uint32_t> rows);

/// Whether all values are finite. It prefetches as many again, from where they end.
bool are_finite(const double* values, std::size_t rows);

/// Sets a bit for each value that is not 0, and says whether all are finite. It reads to the end of a cache line.
bool mark_nonzero(std::span<const double> values, std::uint64_t* marks);

enum class Content : std::uint8_t { zeros, ones, numbers, not_finite };

/// With `known_finite`, the first few values usually settle it.
Content classify(const double* values, std::size_t rows, bool known_finite = false);

/// `result` = the product of `factors` (1 without any), and 0 where `offset` is minus infinity. `offset` may be null.
/// It reports ones as numbers.
Content masked_product(std::span<const double* const> factors, const double* offset, double* result, std::size_t rows);

/// One step of arithmetic coding: narrows [low, low + width) to its upper `share` in rows where the value is not 0.
void narrow_by_pattern(const double* values, double share, double* low, double* width, std::size_t rows);

/// Sorts ascending.
void sort_keys(std::span<std::uint64_t> keys);

struct SlotCount {
  double available = 0;  ///< Situations.
  double chosen = 0;
  double chosen_weight = 0;

  SlotCount& operator+=(const SlotCount& other) {
    available += other.available;
    chosen += other.chosen;
    chosen_weight += other.chosen_weight;
    return *this;
  }
};

/// Over the block's first rows. `offset` is minus infinity where a slot is unavailable, and may be null.
SlotCount count_slot(const Block& block, const double* offset, std::size_t slot, std::size_t situations);

/// Counts of rows where a column is not zero.
struct Occurrences {
  double chosen = 0;
  double rejected = 0;
};

/// For a column of `slot`, given the slot `chosen` in each row.
Occurrences count_occurrences(const double* values, const double* chosen, std::size_t slot, std::size_t rows);

/// Adds to `score`, where the column is not zero, `rarity.chosen` in rows that chose its slot and `rarity.rejected` in
/// others.
void add_rarity(const double* values, const double* chosen, std::size_t slot, Occurrences rarity, double* score,
                std::size_t rows);

}  // namespace logsum::kernels
