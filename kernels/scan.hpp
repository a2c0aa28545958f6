// Finding bytes in text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace logsum::kernels {

/// Writes the position of every `separator`, carriage return and line feed in `text`, and returns how many there are.
/// 64 bytes past the text must be readable, and `positions` must have room for its size plus 64.
std::size_t find_delimiters(std::string_view text, char separator, std::uint32_t* positions);

}  // namespace logsum::kernels
