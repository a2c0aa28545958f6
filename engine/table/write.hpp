// Writing tables as delimited text.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "../options.hpp"
#include "../support/output_file.hpp"
#include "read.hpp"
#include "table.hpp"

namespace logsum {

/// UTF-8, with the shortest digits that give each number back. Comma-separated, unless the dialect says otherwise.
void write_csv(const Table& table, const std::filesystem::path& path, const Options& options = {},
               const Dialect& dialect = {});
void write_csv(const Table& table, OutputFile& file, bool with_header, const Options& options = {},
               const Dialect& dialect = {});

/// A cell that a spreadsheet will take as this text, and never as a formula.
std::string csv_text(std::string_view text, char separator = ',');

}  // namespace logsum
