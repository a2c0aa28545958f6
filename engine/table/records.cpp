#include "engine/table/records.hpp"

#include <algorithm>

#include "engine/support/text.hpp"
#include "kernels/scan.hpp"

namespace logsum {
namespace {

constexpr auto none = std::string_view::npos;

std::size_t closing_quote(std::string_view text, std::size_t opening) {
  std::size_t quote = text.find('"', opening + 1);
  while (quote != none && text.substr(quote, 2) == "\"\"") quote = text.find('"', quote + 2);
  return quote;
}

bool opens_cell(std::string_view text, std::size_t quote, char separator) {
  while (quote > 0 && text[quote - 1] == ' ' && separator != ' ') --quote;
  return quote == 0 || text[quote - 1] == separator || text[quote - 1] == '\n' || text[quote - 1] == '\r';
}

bool is_empty(std::string_view cell) { return trim(cell).empty() || trim(cell) == "\"\""; }

}  // namespace

Records::Records(std::string_view text, char separator, kernels::Arena& arena)
    : text_(text), separator_(separator), has_quotes_(text.find('"') != none) {
  auto* positions = arena.allocate<std::uint32_t>(text.size() + text_padding);
  delimiters_ = {positions, kernels::find_delimiters(text, separator, positions) + 1};
  delimiters_.back() = static_cast<std::uint32_t>(text.size());
}

bool Records::next() {
  while (start_ < text_.size()) {
    line_ = lines_done_;
    split();
    if (!std::ranges::all_of(cells(), is_empty)) return true;
  }
  return false;
}

void Records::split() {
  stray_quote_ = false;
  // Local copies, because the compiler must assume that writing a cell changes any member.
  const std::string_view text = text_;
  const char separator = separator_;
  const bool has_quotes = has_quotes_;
  const std::uint32_t* delimiter = &delimiters_[next_delimiter_];
  std::size_t start = start_;
  std::size_t count = 0;
  std::size_t end = 0;
  do {
    if (has_quotes) {
      start_ = start;
      next_delimiter_ = static_cast<std::size_t>(delimiter - delimiters_.data());
      skip_quoted();
      delimiter = &delimiters_[next_delimiter_];
    }
    end = *delimiter++;
    if (count == cells_.size()) cells_.resize(2 * count + 16);
    if (end > start || separator != ' ') cells_[count++] = {text.data() + start, end - start};
    start = end + 1;
  } while (end < text.size() && text[end] == separator);
  const std::size_t line_feed = text.substr(end, 2) == "\r\n" ? 1 : 0;
  start_ = start + line_feed;
  next_delimiter_ = static_cast<std::size_t>(delimiter - delimiters_.data()) + line_feed;
  count_ = count;
  ++lines_done_;
}

void Records::skip_quoted() {
  std::size_t opening = start_;
  while (opening < delimiters_[next_delimiter_] && text_[opening] == ' ') ++opening;
  if (opening == text_.size() || text_[opening] != '"') return;
  const std::size_t closing = std::min(closing_quote(text_, opening), text_.size());
  const std::size_t lines_before = lines_done_;
  for (; delimiters_[next_delimiter_] < closing; ++next_delimiter_) {
    const std::size_t at = delimiters_[next_delimiter_];
    if (text_[at] != separator_ && text_.substr(at, 2) != "\r\n") ++lines_done_;
  }
  // A quote that runs over lines and ends in mid-cell has swallowed rows.
  const std::string_view rest = text_.substr(closing, delimiters_[next_delimiter_] - closing);
  if (closing == text_.size() || (lines_done_ > lines_before && trim(rest).size() > 1)) stray_quote_ = true;
}

std::size_t whole_records(std::string_view text, char separator, bool has_quotes) {
  if (text.ends_with('\r')) text.remove_suffix(1);  // Its line feed may be still to come.
  std::size_t whole = 0;
  for (std::size_t start = 0; start < text.size();) {
    std::size_t opening = has_quotes ? text.find('"', start) : none;
    while (opening != none && !opens_cell(text, opening, separator)) opening = text.find('"', opening + 1);
    const std::string_view outside = text.substr(start, opening - start);
    const auto line_end = std::find_if(outside.rbegin(), outside.rend(), [](char c) { return c == '\n' || c == '\r'; });
    if (line_end != outside.rend()) whole = start + static_cast<std::size_t>(outside.rend() - line_end);
    const std::size_t closing = opening == none ? none : closing_quote(text, opening);
    start = closing == none ? text.size() : closing + 1;
  }
  return whole;
}

}  // namespace logsum
