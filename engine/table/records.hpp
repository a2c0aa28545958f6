// Splitting delimited text into records and cells.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/memory.hpp"

namespace logsum {

/// Readable bytes that must follow any text given to `Records`.
inline constexpr std::size_t text_padding = 64;

/// Walks through the records of some text, skipping empty ones. A cell that starts with a quote runs to its closing
/// quote, across separators and lines. A space as the separator means any run of spaces.
class Records {
 public:
  Records(std::string_view text, char separator, kernels::Arena& arena);

  /// Moves to the next record, if there is one.
  bool next();

  /// With their padding and quotes.
  [[nodiscard]] std::span<const std::string_view> cells() const { return {cells_.data(), count_}; }
  /// Line ends before this record.
  [[nodiscard]] std::size_t line() const { return line_; }
  /// Line ends and bytes up to the end of this record.
  [[nodiscard]] std::size_t lines_done() const { return lines_done_; }
  [[nodiscard]] std::size_t bytes_done() const { return std::min(start_, text_.size()); }
  /// An upper bound on the number of cells in the text.
  [[nodiscard]] std::size_t cell_bound() const { return delimiters_.size(); }

  [[nodiscard]] bool has_line_end() const { return start_ <= text_.size(); }
  /// Whether a quote opens a cell and does not close it properly.
  [[nodiscard]] bool has_stray_quote() const { return stray_quote_; }

 private:
  void split();
  void skip_quoted();

  std::string_view text_;
  char separator_;
  bool has_quotes_;
  std::span<std::uint32_t> delimiters_;
  std::size_t next_delimiter_ = 0;
  std::size_t start_ = 0;
  std::vector<std::string_view> cells_;
  std::size_t count_ = 0;
  std::size_t line_ = 0;
  std::size_t lines_done_ = 0;
  bool stray_quote_ = false;
};

/// The length of the whole records at the start of the text.
std::size_t whole_records(std::string_view text, char separator, bool has_quotes);

}  // namespace logsum
