// Reading short decimal numbers, a vector of cells at a time.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace logsum::kernels {

inline constexpr std::size_t most_decimals = 32;

/// Reads up to `most_decimals` cells such as -12.345, of up to 15 characters, correctly rounded. Any other cell gives
/// NaN, as any cell may on a processor without vectors. 16 bytes must be readable from the start of each, and `numbers`
/// must be aligned and have room for whole cache lines.
void read_decimals(std::span<const std::string_view> cells, char mark, double* numbers);

}  // namespace logsum::kernels
