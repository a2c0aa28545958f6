#include "engine/table/dates.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <chrono>

namespace logsum {
namespace {

/// Whether the text starts like the pattern, in which 0 stands for any digit.
bool starts_like(std::string_view text, std::string_view pattern) {
  const auto fits = [](char wanted, char c) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  return text.size() >= pattern.size() && std::ranges::equal(pattern, text.substr(0, pattern.size()), fits);
}

int number_at(std::string_view text, std::size_t offset, std::size_t digits) {
  int number = 0;
  std::from_chars(&text[offset], &text[offset] + digits, number);
  return number;
}

std::optional<double> parse_time(std::string_view text) {
  if (!starts_like(text, "00:00")) return std::nullopt;
  const double minutes = 60 * number_at(text, 0, 2) + number_at(text, 3, 2);
  text.remove_prefix(5);
  double seconds = 0;
  if (starts_like(text, ":00")) text = {fast_float::from_chars(text.begin() + 1, text.end(), seconds).ptr, text.end()};
  const bool is_zone = text == "Z" || starts_like(text, "+00") || starts_like(text, "-00");
  return text.empty() || is_zone ? std::optional(60 * minutes + seconds) : std::nullopt;
}

}  // namespace

std::optional<double> parse_date(std::string_view text) {
  using namespace std::chrono;
  if (!starts_like(text, "0000-00-00")) return std::nullopt;
  const year_month_day date = year(number_at(text, 0, 4)) / number_at(text, 5, 2) / number_at(text, 8, 2);
  if (!date.ok()) return std::nullopt;
  const double midnight = duration<double>(sys_days(date).time_since_epoch()).count();
  if (text.size() == 10) return midnight;
  const auto time = text[10] == 'T' || text[10] == ' ' ? parse_time(text.substr(11)) : std::nullopt;
  return time ? std::optional(midnight + *time) : std::nullopt;
}

}  // namespace logsum
