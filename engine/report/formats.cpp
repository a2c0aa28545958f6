#include "engine/report/formats.hpp"

#include <fmt/ranges.h>

#include <map>
#include <utility>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "engine/table/write.hpp"

namespace logsum::report {
namespace {

std::string escape_markdown(char c) {
  if (c == '\n' || c == '\r') return " ";
  return std::string_view("\\`*_[]<>|~&$!").find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
}

std::string markdown_row(std::vector<std::string> cells) {
  for (std::string& cell : cells) {
    for (const char c : std::exchange(cell, "")) cell += escape_markdown(c);
  }
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string as_markdown(const Grid& grid, const std::string& caption) {
  std::string text = markdown_row(grid.header) + "|:--|";
  for (std::size_t column = 1; column < grid.header.size(); ++column)
    text += grid.ends_in_words && column + 1 == grid.header.size() ? ":--|" : "--:|";
  text += '\n';
  for (const auto& row : grid.rows) text += markdown_row(row);
  return caption.empty() ? text : fmt::format("{}\n{}\n", text, caption);
}

std::string csv_row(std::vector<std::string> cells, bool has_numbers) {
  for (std::string& cell : cells) {
    if (!has_numbers || &cell == cells.data() || !parse_number(cell, Decimal::likely_point)) cell = csv_text(cell);
  }
  return fmt::format("{}\n", fmt::join(cells, ","));
}

std::string as_csv(const Grid& grid) {
  std::string text = csv_row(grid.header, false);
  for (const auto& row : grid.rows) text += csv_row(row, true);
  return text;
}

}  // namespace

Format format_of(const std::filesystem::path& file) {
  const std::map<std::wstring, Format> formats{
      {L".csv", Format::csv}, {L".md", Format::markdown}, {L".html", Format::html}, {L".tex", Format::latex}};
  const auto found = formats.find(fold(file.extension().string()));
  if (found == formats.end()) refuse("The table {} must end in .csv, .md, .html or .tex.", quote(file.string()));
  return found->second;
}

std::string as_table(const Grid& grid, const std::string& title, const std::string& caption, Format format) {
  if (format == Format::csv) return as_csv(grid);
  if (format == Format::html) return as_html({title, {grid, Paragraph{caption}}});
  return format == Format::latex ? as_latex(grid, caption) : as_markdown(grid, caption);
}

}  // namespace logsum::report
