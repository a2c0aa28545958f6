#include "engine/table/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool equals_ignoring_case(std::string_view text, std::string_view lower_case) {
  return std::ranges::equal(text, lower_case,
                            [](char a, char b) { return (a >= 'A' && a <= 'Z' ? a - 'A' + 'a' : a) == b; });
}

std::optional<double> parse_plain(std::string_view text, char mark) {
  double value = 0;
  const fast_float::parse_options options(fast_float::chars_format::general, mark);
  const auto [end, error] = fast_float::from_chars_advanced(text.begin(), text.end(), value, options);
  return error == std::errc() && end == text.end() && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

/// Reads 1,234,567.8: up to three digits that do not start with 0, then groups of exactly three.
std::optional<double> parse_grouped(std::string_view text, char mark, std::string_view group) {
  std::string digits(text.substr(0, text.find(group)));
  const std::string_view leading = std::string_view(digits).substr(digits.starts_with('-') ? 1 : 0);
  if (digits.size() == text.size() || leading.size() > 3 || leading == "0" || !is_plain_integer(leading)) return {};
  for (text.remove_prefix(digits.size()); text.starts_with(group); text.remove_prefix(group.size() + 3)) {
    const std::string_view three = text.substr(group.size(), 3);
    if (three.size() < 3 || !std::ranges::all_of(three, is_digit)) return {};
    digits += three;
  }
  return text.empty() || text.front() == mark ? parse_plain(digits.append(text), mark) : std::nullopt;
}

std::optional<double> parse_with(std::string_view text, char mark) {
  if (const auto plain = parse_plain(text, mark)) return plain;
  for (const std::string_view group : {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F"}) {
    if (const auto number = parse_grouped(text, mark, group)) return number;
  }
  return {};
}

}  // namespace

std::optional<double> parse_number(std::string_view text, Decimal decimal) {
  if (equals_ignoring_case(text, "true")) return 1;
  if (equals_ignoring_case(text, "false")) return 0;
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  if (decimal == Decimal::comma) return parse_with(text, ',');
  const auto with_point = parse_with(text, '.');
  if (decimal == Decimal::point) return with_point;
  if (decimal == Decimal::likely_point && with_point && text.find(',') == std::string_view::npos) return with_point;
  const auto with_comma = parse_with(text, ',');
  if (with_point && with_comma && with_point != with_comma) return {};
  return with_point ? with_point : with_comma;
}

std::optional<double> parse_number_or_percentage(std::string_view text) {
  if (!text.ends_with('%')) return parse_number(text, Decimal::likely_point);
  const std::optional<double> percent = parse_number(trim(text.substr(0, text.size() - 1)), Decimal::likely_point);
  return percent ? std::optional(*percent / 100) : std::nullopt;
}

std::optional<double> exact_number(std::string_view text, std::optional<double> value) {
  return value && !std::isnan(*value) && (std::abs(*value) < 0x1p53 || text.size() <= 15) ? value : std::nullopt;
}

bool spells_missing(std::string_view text) {
  constexpr std::array spellings{"",     ".",      "-",       "--",      "?",     "na",      "n/a",
                                 "n.a.", "nan",    "-nan",    "null",    "none",  "missing", "#n/a",
                                 "<na>", "#null!", "#div/0!", "#value!", "#num!", "\\n"};
  return std::ranges::any_of(spellings, [&](const char* spelling) { return equals_ignoring_case(text, spelling); });
}

bool is_plain_integer(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && text.size() <= 15 && text[0] != '0' && std::ranges::all_of(text, is_digit);
}

std::string_view unquote(std::string_view cell, std::string& storage) {
  cell = trim(cell);
  if (cell.size() < 2 || cell.front() != '"' || cell.back() != '"') return cell;
  cell = trim(cell.substr(1, cell.size() - 2));
  if (cell.find('"') == std::string_view::npos) return cell;
  storage.clear();
  for (std::size_t index = 0; index < cell.size(); index += cell.substr(index, 2) == "\"\"" ? 2 : 1)
    storage += cell[index];
  return storage;
}

}  // namespace logsum
