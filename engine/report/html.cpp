// Documents as a page that needs no network and no scripts.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "engine/report/document.hpp"

namespace logsum::report {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #1f2933; background: #fff; max-width: 66em; margin: 2em auto; padding: 0 1em }
h1 { font-size: 1.6em } h2 { font-size: 1.15em; margin-top: 2em; border-bottom: 1px solid #d9dee4 }
.alarm { background: #fdecea; border-left: 4px solid #c62828; padding: .5em .8em }
.scroll { overflow-x: auto } table { border-collapse: collapse; margin: .6em 0; font-variant-numeric: tabular-nums }
th, td { padding: .15em .7em; text-align: right; white-space: nowrap } thead th { border-bottom: 1px solid #7b8794 }
.words { text-align: left } tbody tr:nth-child(even) { background: #f4f6f8 }
tfoot tr:first-child td { border-top: 1px solid #7b8794 }
pre { background: #f4f6f8; padding: .6em .8em; white-space: pre-wrap; overflow-wrap: anywhere; font-size: .9em }
p { overflow-wrap: anywhere }
.figures { display: flex; flex-wrap: wrap; gap: 1em } svg { max-width: 100%; height: auto }
)";

std::string mark_up(const Heading& heading) { return fmt::format("<h2>{}</h2>\n", escape_html(heading.text)); }

std::string mark_up(const Paragraph& paragraph) {
  return fmt::format("<p{}>{}</p>\n", paragraph.is_alarm ? " class=\"alarm\"" : "", escape_html(paragraph.text));
}

std::string mark_up(const Grid& grid) {
  const auto row_of = [&](const std::vector<std::string>& cells, std::string_view tag) {
    std::string row = "<tr>";
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const bool is_words = column == 0 || (grid.ends_in_words && column + 1 == cells.size());
      row += fmt::format("<{0}{1}>{2}</{0}>", tag, is_words ? " class=\"words\"" : "", escape_html(cells[column]));
    }
    return row + "</tr>\n";
  };
  std::string table = "<div class=\"scroll\"><table>\n";
  if (!grid.header.empty()) table += "<thead>" + row_of(grid.header, "th") + "</thead>";
  table += "<tbody>\n";
  for (const auto& row : std::span(grid.rows).first(grid.rows.size() - grid.footer_rows)) table += row_of(row, "td");
  table += "</tbody><tfoot>";
  for (const auto& row : std::span(grid.rows).last(grid.footer_rows)) table += row_of(row, "td");
  return table + "</tfoot></table></div>\n";
}

std::string mark_up(const Listing& listing) { return fmt::format("<pre>{}</pre>\n", escape_html(listing.text)); }

std::string mark_up(const Figures& figures) {
  return fmt::format("<div class=\"figures\">\n{}</div>\n", fmt::join(figures.svg, ""));
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    switch (c) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += c;
    }
  }
  return escaped;
}

std::string as_html(const Document& document) {
  std::string page = fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<title>{0}</title>\n<style>{1}</style>\n</head>\n<body>\n<h1>{0}</h1>\n",
      escape_html(document.title), style);
  for (const auto& part : document.parts)
    page += std::visit([](const auto& content) { return mark_up(content); }, part);
  return page + "</body>\n</html>\n";
}

}  // namespace logsum::report
