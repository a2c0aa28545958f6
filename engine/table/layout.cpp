#include "engine/table/layout.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "engine/support/text.hpp"
#include "engine/table/records.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_title_rows = 100;
constexpr std::size_t sample_rows = 500;

struct Header {
  std::size_t matches = 0;
  char separator = ',';
  std::vector<std::string> names;
  std::size_t bytes = 0;
  std::size_t lines = 0;
};

Header find_header(std::string_view opening, const std::vector<ColumnRequest>& wanted, std::string_view separators) {
  std::set<std::wstring> folded;
  for (const ColumnRequest& request : wanted) folded.insert(fold(request.name));
  Header best;
  kernels::Arena arena;
  std::string storage;
  for (const char separator : separators) {
    arena.clear();
    Records records(opening, separator, arena);
    for (std::size_t row = 0; row < most_title_rows && records.next(); ++row) {
      Header header{0, separator, {}, records.bytes_done(), records.lines_done()};
      std::set<std::wstring> found;
      for (const std::string_view cell : records.cells()) {
        std::wstring name = fold(header.names.emplace_back(unquote(cell, storage)));
        if (folded.contains(name)) found.insert(std::move(name));
      }
      header.matches = found.size();
      // With no name in common, the widest first line serves for the message about the missing columns.
      const bool is_wider = best.matches == 0 && row == 0 && header.names.size() > best.names.size();
      if (header.matches > best.matches || is_wider) best = std::move(header);
      if (best.matches == folded.size() && best.matches > 0) return best;
    }
  }
  return best;
}

/// R's write.table gives each row a distinct name in a first column that the header leaves out.
bool has_row_names(Records records, const Layout& layout) {
  std::set<std::string_view> seen;
  while (seen.size() < sample_rows && records.next()) {
    const auto cells = records.cells();
    if (cells.size() != layout.names.size() + 1 || !seen.insert(cells[0]).second) return false;
    // Unquoted in a comma-separated file, the extra cell is more likely the tail of a decimal comma.
    if (layout.separator == ',' && !cells[0].starts_with('"')) return false;
    if (!trim(cells.back()).empty()) continue;
    if (seen.size() == 1) return false;  // A separator ends each row.
  }
  return !seen.empty();
}

/// The first number that reads only one way settles the decimal mark.
Decimal find_decimal(Records records, const Layout& layout) {
  std::string storage;
  for (std::size_t row = 0; row < sample_rows && records.next(); ++row) {
    for (const Layout::Field& field : layout.fields) {
      if (field.is_id || field.position >= records.cells().size()) continue;
      const std::string_view cell = unquote(records.cells()[field.position], storage);
      if (cell.find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = parse_number(cell, Decimal::point).has_value();
      if (with_point != parse_number(cell, Decimal::comma).has_value())
        return with_point ? Decimal::point : Decimal::comma;
    }
  }
  return layout.separator == ';' ? Decimal::unknown : Decimal::likely_point;
}

}  // namespace

Layout find_layout(std::string_view opening, const std::vector<ColumnRequest>& wanted, const Dialect& dialect,
                   const std::string& source) {
  Header header = find_header(opening, wanted, dialect.separator ? std::string(1, *dialect.separator) : ",\t;| ");
  if (header.names.empty()) refuse("{} is empty.", source);
  Layout layout{header.separator, Decimal::point, std::move(header.names), {}, header.bytes, header.lines};
  while (layout.names.size() > 1 && layout.names.back().empty()) layout.names.pop_back();

  kernels::Arena arena;
  const Records body(opening.substr(layout.header_bytes), layout.separator, arena);
  if (has_row_names(body, layout)) layout.names.insert(layout.names.begin(), "");
  for (const ColumnRequest& request : wanted) {
    const auto position = match_column(request.name, layout.names, source);
    if (!position) continue;
    const auto same = std::ranges::find(layout.fields, *position, &Layout::Field::position);
    if (same == layout.fields.end()) {
      layout.fields.push_back({*position, request.is_id});
    } else {
      same->is_id |= request.is_id;
    }
  }
  if (dialect.decimal) {
    layout.decimal = *dialect.decimal == ',' ? Decimal::comma : Decimal::point;
  } else {
    layout.decimal = find_decimal(body, layout);
  }
  return layout;
}

void require_text(std::string_view opening, const std::string& source) {
  using namespace std::string_view_literals;
  constexpr std::string_view convert = "Save it as CSV, or read it with pandas and pass the frame to logsum in Python.";
  constexpr std::string_view unpack = "Unpack it first; logsum reads plain and gzipped text.";
  constexpr std::string_view declare = "Set data.encoding = \"utf-16\" in the model file.";
  struct Signature {
    std::string_view start, kind, advice;
  };
  constexpr std::array<Signature, 15> signatures{{
      {"PK\x03\x04", "an Excel or OpenDocument workbook, or a zip archive", convert},
      {"\xD0\xCF\x11\xE0", "an Excel workbook", convert},
      {"<stata_dta>", "a Stata file", convert},
      {"\x71\x02\x01\0"sv, "a Stata file", convert},
      {"\x72\x02\x01\0"sv, "a Stata file", convert},
      {"\x73\x02\x01\0"sv, "a Stata file", convert},
      {"$FL2", "an SPSS file", convert},
      {"$FL3", "an SPSS file", convert},
      {"PAR1\x15", "a Parquet file", convert},
      {"ARROW1\0"sv, "a Feather file", convert},
      {"\xFD"
       "7zXZ",
       "an xz archive", unpack},
      {"\x28\xB5\x2F\xFD", "a Zstandard archive", unpack},
      {"BZh91AY", "a bzip2 archive", unpack},
      {"\xFF\xFE", "UTF-16 text", declare},
      {"\xFE\xFF", "UTF-16 text", declare},
  }};
  for (const Signature& signature : signatures) {
    if (opening.starts_with(signature.start)) refuse("{} is {}. {}", source, signature.kind, signature.advice);
  }
  if (opening.substr(0, opening.find_first_of("\r\n")).find('\0') != std::string_view::npos) {
    refuse("{} is not UTF-8 text. If it is text, name its encoding in data.encoding. If not: {}", source, convert);
  }
}

}  // namespace logsum
