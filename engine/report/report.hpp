// Results as text, JSON, tables and pages.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "../results.hpp"

namespace logsum {

const char* version();

std::string to_text(const Results& results);
/// One self-contained page.
std::string to_html(const Results& results);
/// The results file.
std::string to_json(const Results& results);

/// The estimates as a table in the format of the file's extension: .csv, .md or .tex.
std::string to_table(const Results& results, const std::filesystem::path& file);

Results parse_results(std::string_view text, const std::string& source = "the text");
Results load_results(const std::filesystem::path& file);

}  // namespace logsum
