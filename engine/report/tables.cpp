// The table of estimates for a spreadsheet or a paper. Names stay text in each format.
#include <algorithm>
#include <utility>

#include "engine/report/estimates.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"
#include "engine/table/write.hpp"

namespace logsum {
namespace {

using report::Grid;
using Escape = std::string (*)(char);

std::string escape_markdown(char c) {
  if (c == '\n' || c == '\r') return " ";
  return std::string_view("\\`*_[]<>|~&$!").find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
}

std::string escape_latex(char c) {
  switch (c) {
    case '\\': return "\\textbackslash{}";
    case '~': return "\\textasciitilde{}";
    case '^': return "\\textasciicircum{}";
    case '<': return "\\textless{}";
    case '>': return "\\textgreater{}";
    case '|': return "\\textbar{}";
    case '[':
    case '*': return {'{', c, '}'};  // After \\ they would be taken for its options.
    case '\r':
    case '\n': return " ";
    default:
      return std::string_view("&%$#_{}").find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
  }
}

std::string join_escaped(std::vector<std::string> cells, Escape escape, std::string_view between) {
  for (std::string& cell : cells) {
    for (const char c : std::exchange(cell, "")) cell += escape(c);
  }
  return fmt::format("{}", fmt::join(cells, between));
}

std::string as_csv(std::span<const Estimate> estimates) {
  const bool has_bootstrap =
      std::ranges::any_of(estimates, [](const Estimate& e) { return !std::isnan(e.bootstrap_std_err); });
  std::string text = "name,value,std_err,robust_std_err,t,p,low,high,";
  text += has_bootstrap ? "bootstrap_std_err,bootstrap_low,bootstrap_high,remark\n" : "remark\n";
  for (const Estimate& e : estimates) {
    text += csv_text(e.name);
    std::vector numbers{
        report::has_value(e) ? e.value : NAN, e.std_err, e.robust_std_err, e.t(), e.p(), e.low(), e.high()};
    if (has_bootstrap) numbers.insert(numbers.end(), {e.bootstrap_std_err, e.bootstrap_low, e.bootstrap_high});
    for (const double number : numbers) text += std::isnan(number) ? "," : fmt::format(",{}", number);
    text += fmt::format(",{}\n", report::remark(e));
  }
  return text;
}

std::string as_markdown(const Grid& grid) {
  std::string text =
      fmt::format("| {} |\n|:--|--:|--:|--:|--:|--:|:--|\n", join_escaped(grid.header, escape_markdown, " | "));
  for (const auto& row : grid.rows) text += fmt::format("| {} |\n", join_escaped(row, escape_markdown, " | "));
  return text;
}

std::string as_latex(const Grid& grid) {
  std::string text = fmt::format("\\begin{{tabular}}{{lrrrrrl}}\n\\hline\n{} \\\\\n\\hline\n",
                                 join_escaped(grid.header, escape_latex, " & "));
  for (const auto& row : grid.rows) text += fmt::format("{} \\\\\n", join_escaped(row, escape_latex, " & "));
  return text + "\\hline\n\\end{tabular}\n";
}

}  // namespace

std::string to_table(const Results& results, const std::filesystem::path& file) {
  std::vector<Estimate> estimates = results.parameters;
  estimates.insert(estimates.end(), results.derived.begin(), results.derived.end());
  const std::wstring format = fold(file.extension().string());
  if (format == L".csv") return as_csv(estimates);
  if (format == L".md") return as_markdown(report::estimates_grid("Parameter", estimates));
  if (format == L".tex") return as_latex(report::estimates_grid("Parameter", estimates));
  refuse("The table {} must end in .csv, .md or .tex.", quote(file.string()));
}

}  // namespace logsum
