// Texts, lists and tables as R's values.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <unordered_map>

#include "binding.hpp"

namespace logsum::r {
namespace {

using cpp11::safe;

SEXP as_element(std::string_view text) {
  return safe[Rf_mkCharLenCE](text.data(), static_cast<int>(text.size()), CE_UTF8);
}

cpp11::sexp numbers_of(const Table::Column& column, std::size_t rows) {
  cpp11::sexp numbers = safe[Rf_allocVector](REALSXP, rows);
  std::transform(column.cells, column.cells + rows, REAL(numbers),
                 [](double cell) { return std::isnan(cell) ? NA_REAL : cell; });
  return numbers;
}

cpp11::sexp labels_of(const Table::Column& column, const Table& table) {
  cpp11::sexp labels = safe[Rf_allocVector](STRSXP, table.rows());
  std::unordered_map<std::uint64_t, SEXP> known;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    SEXP& label = known[std::bit_cast<std::uint64_t>(column.cells[row])];
    if (label == nullptr) {
      const std::string text = table.text(column.cells[row]);
      label = table.marks_missing(text, true) ? NA_STRING : as_element(text);
    }
    SET_STRING_ELT(labels, row, label);
  }
  return labels;
}

}  // namespace

std::string text_of(SEXP element) {
  const std::string_view bytes = CHAR(element);
  // Text that is not marked, as from read.csv in the C locale, is nearly always UTF-8 already.
  const bool is_utf8 = Rf_getCharCE(element) != CE_LATIN1 && decode_utf8(bytes);
  return is_utf8 ? std::string(bytes) : safe[Rf_translateCharUTF8](element);
}

cpp11::sexp as_r(std::string_view text) {
  cpp11::sexp vector = safe[Rf_allocVector](STRSXP, 1);
  SET_STRING_ELT(vector, 0, as_element(text));
  return vector;
}

cpp11::sexp as_r(const std::vector<std::string>& texts) {
  cpp11::sexp vector = safe[Rf_allocVector](STRSXP, texts.size());
  for (R_xlen_t index = 0; const std::string& text : texts) SET_STRING_ELT(vector, index++, as_element(text));
  return vector;
}

cpp11::sexp as_list(const Members& members) {
  cpp11::sexp list = safe[Rf_allocVector](VECSXP, members.size());
  std::vector<std::string> names;
  for (const auto& [name, value] : members) {
    SET_VECTOR_ELT(list, std::ssize(names), value);
    names.push_back(name);
  }
  safe[Rf_setAttrib](list, R_NamesSymbol, as_r(names));
  return list;
}

cpp11::sexp as_frame(const Members& columns, std::size_t rows) {
  cpp11::sexp frame = as_list(columns);
  frame.attr("row.names") = cpp11::writable::integers({NA_INTEGER, -static_cast<int>(rows)});
  frame.attr("class") = "data.frame";
  return frame;
}

cpp11::sexp as_frame(const Table& table) {
  Members columns;
  if (const Table::Axes* axes = table.axes()) {
    std::vector<double> origins, destinations;
    for (const double origin : axes->origins) {
      origins.insert(origins.end(), axes->destinations.size(), origin);
      destinations.insert(destinations.end(), axes->destinations.begin(), axes->destinations.end());
    }
    columns.emplace_back("origin", numbers_of({"", origins.data()}, table.rows()));
    columns.emplace_back("destination", numbers_of({"", destinations.data()}, table.rows()));
  }
  for (const Table::Column& column : table.columns())
    columns.emplace_back(column.name, column.has_labels ? labels_of(column, table) : numbers_of(column, table.rows()));
  return as_frame(columns, table.rows());
}

std::vector<std::string> names_of(SEXP list) {
  const cpp11::sexp given = Rf_getAttrib(list, R_NamesSymbol);
  std::vector<std::string> names(Rf_xlength(list));
  for (R_xlen_t index = 0; index < Rf_xlength(given); ++index) names[index] = text_of(STRING_ELT(given, index));
  return names;
}

}  // namespace logsum::r
