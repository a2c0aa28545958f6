// Comparing users' words, and wording messages about them.
#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/error.hpp"

namespace logsum {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

/// A column's name, which may be written in `backquotes`.
constexpr std::string_view without_backquotes(std::string_view name) {
  name = trim(name);
  return name.size() > 2 && name.starts_with('`') && name.ends_with('`') ? name.substr(1, name.size() - 2) : name;
}

/// Whether a byte of UTF-8 is the first of its character.
constexpr bool starts_letter(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; }

/// The characters of UTF-8 text, or nothing if it is not UTF-8.
std::optional<std::wstring> decode_utf8(std::string_view text);

/// Equal for texts that differ only in letter case and surrounding spaces.
std::wstring fold(std::string_view text);

/// The one of `known` that is spelt most like the word, or null if none is near.
const std::string* nearest(std::string_view word, std::span<const std::string> known);

/// " Did you mean 'x'?" for the nearest of `known`, or nothing if none is near.
std::string suggestion(std::string_view word, std::span<const std::string> known);

/// The text in quotes, shortened and with unprintable bytes escaped.
std::string quote(std::string_view text);

/// "a, b and c", with a count in place of the tail of a long list.
std::string list_of(std::span<const std::string> items, std::size_t most = 12);

/// 54766 as "54,766".
std::string grouped(std::size_t number);

/// " (3 such rows)", or nothing for one.
std::string such(std::size_t count, std::string_view things = "rows");

}  // namespace logsum
