// Documents for a terminal.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "engine/report/document.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {
namespace {

constexpr std::size_t line_width = 100;

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_letter));
}

std::string lay_out(const Heading& heading) {
  return fmt::format("{}\n{}\n", heading.text, std::string(width_of(heading.text), '-'));
}

std::string lay_out(const Paragraph& paragraph) {
  std::string text;
  std::size_t column = 0;
  std::istringstream words(paragraph.text);
  for (std::string word; words >> word; column += width_of(word)) {
    if (column > 0 && column + width_of(word) >= line_width) {
      text += '\n';
      column = 0;
    } else if (column > 0) {
      text += ' ';
      ++column;
    }
    text += word;
  }
  return text + '\n';
}

std::string lay_out(const Grid& grid) {
  std::vector<std::vector<std::string>> rows = grid.rows;
  if (!grid.header.empty()) rows.insert(rows.begin(), grid.header);
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      const bool is_words = column == 0 || (grid.ends_in_words && column + 1 == widths.size());
      text += (column == 0 ? "" : "  ") + (is_words ? row[column] + padding : padding + row[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string lay_out(const Listing& listing) { return listing.text + '\n'; }

std::string lay_out(const Figures& /*figures*/) { return ""; }

}  // namespace

std::string as_text(const Document& document) {
  std::string text =
      fmt::format("{}\n{}\n", document.title, std::string(std::min(width_of(document.title), line_width), '='));
  for (const auto& part : document.parts) {
    const std::string block = std::visit([](const auto& content) { return lay_out(content); }, part);
    if (!block.empty()) text += '\n' + block;
  }
  return text;
}

std::string fixed(double value, int decimals) {
  return std::isnan(value) ? "" : fmt::format("{:.{}f}", value, decimals);
}

std::string significant(double value, int digits) {
  if (std::isnan(value)) return "";
  if (value == 0) return "0";
  // Whole numbers keep all their digits, and need no point.
  if (std::abs(value) >= std::pow(10.0, digits - 1) - 0.5 && std::abs(value) < 1e9) return fixed(value, 0);
  return fmt::format("{:#.{}g}", value, digits);
}

std::string percent(double share) { return std::isnan(share) ? "" : fmt::format("{:.1f} %", 100 * share); }

std::string p_value(double p) { return p < 0.0005 ? "<0.001" : fixed(p, 3); }

std::string duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", 1000 * seconds);
  return seconds < 100 ? fmt::format("{:.3g} s", seconds) : fmt::format("{:.0f} s", seconds);
}

}  // namespace logsum::report
