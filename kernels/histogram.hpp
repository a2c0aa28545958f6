// Sums over parts of the rows, for scoring many segments at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace logsum::kernels {

/// `result` = `values` in the rows whose bit is set in `marks`, and 0 in the others.
void keep_marked(const double* values, const std::uint64_t* marks, double* result, std::size_t rows);

/// Adds each of the `records`, which lie one after another, to the record of `table` that its cell names. A record is
/// `width` numbers, a multiple of `line_lanes`.
void add_by_cell(const double* records, std::size_t width, std::span<const std::uint32_t> cells, double* table);

}  // namespace logsum::kernels
