// Reading delimited text.
#pragma once

#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "table.hpp"

namespace logsum {

struct ColumnRequest {
  std::string name;
  bool is_id = false;  ///< Cells are told apart by their text, so 1.1 is not 1.10 and long numbers stay whole.
};

/// What a model file says about its data file. All of it is found out unless the file is ambiguous or not UTF-8.
struct Dialect {
  std::optional<char> separator;
  std::optional<char> decimal;
  std::string encoding;

  bool operator==(const Dialect&) const = default;
};

/// Reads those of the wanted columns that the file has, in parallel, holding little of its text at a time.
Table read_table(const std::filesystem::path& file, const std::vector<ColumnRequest>& wanted,
                 const Dialect& dialect = {}, const std::atomic<bool>* interrupt = nullptr);

}  // namespace logsum
