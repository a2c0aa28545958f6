// A grid for a spreadsheet or a paper. Names stay text in each format.
#pragma once

#include <filesystem>

#include "engine/report/document.hpp"

namespace logsum::report {

enum class Format : std::uint8_t { csv, markdown, html, latex };

/// By the extension. Refuses any other.
Format format_of(const std::filesystem::path& file);

/// The caption goes below the grid, except in CSV.
std::string as_table(const Grid& grid, const std::string& title, const std::string& caption, Format format);

std::string as_latex(const Grid& grid, const std::string& caption);

}  // namespace logsum::report
