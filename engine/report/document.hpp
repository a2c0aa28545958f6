// A report as content, which text.cpp, html.cpp and the table formats each lay out in their own way.
#pragma once

#include <string>
#include <variant>
#include <vector>

namespace logsum::report {

/// The first column names the rows.
struct Grid {
  std::vector<std::string> header;  ///< May be empty.
  std::vector<std::vector<std::string>> rows;
  bool ends_in_words = false;   ///< The last column is aligned like the first, not like numbers.
  std::size_t footer_rows = 0;  ///< The last so many are set off by a rule, where the format has any.
};

struct Heading {
  std::string text;
};

struct Paragraph {
  std::string text;
  bool is_alarm = false;
};

/// Text that keeps its lines.
struct Listing {
  std::string text;
};

/// Only a page shows these.
struct Figures {
  std::vector<std::string> svg;
};

struct Document {
  std::string title;
  std::vector<std::variant<Heading, Paragraph, Grid, Listing, Figures>> parts;

  template <class Part>
  void add(Part part) {
    parts.emplace_back(std::move(part));
  }
};

std::string as_text(const Document& document);
/// One self-contained page.
std::string as_html(const Document& document);

std::string escape_html(std::string_view text);

// Numbers as reports show them. NaN is left blank.
std::string fixed(double value, int decimals);
std::string significant(double value, int digits);
std::string percent(double share);
std::string p_value(double p);
/// Such as "3.2 ms".
std::string duration(double seconds);

}  // namespace logsum::report
