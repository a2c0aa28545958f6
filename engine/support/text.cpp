#include "engine/support/text.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <clocale>
#include <cwctype>
#include <numeric>
#include <utility>

namespace logsum {
namespace {

/// Insertions, deletions and replacements that turn one word into the other.
std::size_t edit_distance(std::wstring_view a, std::wstring_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const wchar_t letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

wchar_t lower(wchar_t letter) {
  if (letter < 0x80) return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  return unicode == nullptr ? letter : static_cast<wchar_t>(towlower_l(letter, unicode));
}

}  // namespace

std::optional<std::wstring> decode_utf8(std::string_view text) {
  try {
    return boost::locale::conv::utf_to_utf<wchar_t>(text.begin(), text.end(), boost::locale::conv::stop);
  } catch (const boost::locale::conv::conversion_error&) {
    return std::nullopt;
  }
}

std::wstring fold(std::string_view text) {
  text = trim(text);
  std::wstring letters = decode_utf8(text).value_or(std::wstring(text.begin(), text.end()));
  std::ranges::transform(letters, letters.begin(), lower);
  return letters;
}

const std::string* nearest(std::string_view word, std::span<const std::string> known) {
  constexpr std::size_t longest = 200;
  const std::wstring folded = fold(word.substr(0, longest));
  const std::string* best = nullptr;
  std::size_t distance = std::min(folded.size(), 2 + (folded.size() + 1) / 3);
  for (const std::string& candidate : known) {
    const std::size_t own = edit_distance(folded, fold(std::string_view(candidate).substr(0, longest)));
    if (own >= distance) continue;
    distance = own;
    best = &candidate;
  }
  return best;
}

std::string suggestion(std::string_view word, std::span<const std::string> known) {
  const std::string* best = nearest(word, known);
  return best == nullptr ? "" : fmt::format(" Did you mean {}?", quote(*best));
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  const bool is_text = decode_utf8(text).has_value();
  std::string shown = "'";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (shown.size() > longest && (!is_text || starts_letter(c))) return shown + "...'";
    shown += byte < ' ' || (byte > '~' && !is_text) ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
  }
  return shown + "'";
}

std::string list_of(std::span<const std::string> items, std::size_t most) {
  if (items.size() > most)
    return fmt::format("{} and {} more", fmt::join(items.first(most), ", "), items.size() - most);
  if (items.size() < 2) return items.empty() ? "nothing" : items[0];
  return fmt::format("{} and {}", fmt::join(items.first(items.size() - 1), ", "), items.back());
}

std::string grouped(std::size_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string such(std::size_t count, std::string_view things) {
  return count > 1 ? fmt::format(" ({} such {})", grouped(count), things) : "";
}

}  // namespace logsum
