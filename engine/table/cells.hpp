// What the text of one cell means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace logsum {

inline constexpr std::size_t max_rows = 4'000'000'000;
inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20;

/// The decimal mark. Where it is known, the other mark may group thousands.
enum class Decimal : std::uint8_t {
  point,
  comma,
  likely_point,  ///< 1.234 is a fraction; 1,234 is no number.
  unknown,       ///< Neither is a number.
};

/// A finite number, TRUE or FALSE.
std::optional<double> parse_number(std::string_view text, Decimal decimal);

/// The same as people type it, where "45%" is 0.45.
std::optional<double> parse_number_or_percentage(std::string_view text);

/// The value of an id or a text that reads as a number, unless a double would lose some of its digits.
std::optional<double> exact_number(std::string_view text, std::optional<double> value);
inline std::optional<double> exact_number(std::string_view text) {
  return exact_number(text, parse_number(text, Decimal::likely_point));
}

/// Whether the text is a usual spelling of a missing value, such as NA.
bool spells_missing(std::string_view text);

/// Whether a double holds the id exactly and gives the same text back: a whole number of up to 15 digits.
bool is_plain_integer(std::string_view text);

/// The cell without padding and quotes. `storage` holds the result if doubled quotes had to be undone.
std::string_view unquote(std::string_view cell, std::string& storage);

}  // namespace logsum
