// Results as text, JSON, tables and pages.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "../compare.hpp"
#include "../predict.hpp"
#include "../profile.hpp"
#include "../results.hpp"
#include "../study.hpp"

namespace logsum {

const char* version();

std::string to_text(const Results& results);
/// One self-contained page.
std::string to_html(const Results& results);
/// The results file.
std::string to_json(const Results& results);

/// The estimates as a table in the format of the file's extension: .csv, .md, .html or .tex. `digits` are significant
/// ones. CSV has them all by default.
std::string to_table(const Results& results, const std::filesystem::path& file, std::optional<std::size_t> digits = {});
/// The same for several models side by side, as a paper has them.
std::string to_table(const Comparison& comparison, const std::filesystem::path& file,
                     std::optional<std::size_t> digits = {});

/// Refuses what `to_table` would, before there are results.
void check_table(const std::filesystem::path& file, std::optional<std::size_t> digits);

std::string to_text(const Prediction& prediction);
std::string to_json(const Prediction& prediction);
std::string to_html(const Prediction& prediction);
std::string to_text(const Comparison& comparison);
std::string to_json(const Comparison& comparison);
std::string to_text(const Study& study);
std::string to_json(const Study& study);
std::string to_html(const Study& study);
std::string to_text(const Profile& profile);
std::string to_json(const Profile& profile);
std::string to_html(const Profile& profile);

Results parse_results(std::string_view text, const std::string& source = "the text");
Results load_results(const std::filesystem::path& file);

}  // namespace logsum
