// Finding the header, the separator and the decimal mark from the opening of a file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/table/cells.hpp"
#include "engine/table/read.hpp"

namespace logsum {

struct Layout {
  struct Field {
    std::size_t position;  ///< In `names`.
    bool is_id;
  };

  char separator = ',';
  Decimal decimal = Decimal::point;
  std::vector<std::string> names;  ///< One for each cell of a row.
  std::vector<Field> fields;       ///< The columns to convert.
  std::size_t header_bytes = 0;    ///< With any title above it,
  std::size_t header_lines = 0;    ///< and in lines.
};

/// The header is the line that, under some separator, names the most of the wanted columns. `opening` is padded.
Layout find_layout(std::string_view opening, const std::vector<ColumnRequest>& wanted, const Dialect& dialect,
                   const std::string& source);

/// Refuses workbooks, other programs' files and UTF-16 by name.
void require_text(std::string_view opening, const std::string& source);

}  // namespace logsum
