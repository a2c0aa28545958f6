// A grid as LaTeX that needs no package.
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>

#include "engine/report/formats.hpp"

namespace logsum::report {
namespace {

constexpr std::size_t rows_on_a_page = 36;

/// pdfLaTeX knows accented Latin letters, but not these.
constexpr std::array<std::pair<const char*, const char*>, 55> symbols{
    {{"α", "\\alpha"},  {"β", "\\beta"},     {"γ", "\\gamma"},   {"δ", "\\delta"},  {"ε", "\\varepsilon"},
     {"ζ", "\\zeta"},   {"η", "\\eta"},      {"θ", "\\theta"},   {"ι", "\\iota"},   {"κ", "\\kappa"},
     {"λ", "\\lambda"}, {"μ", "\\mu"},       {"ν", "\\nu"},      {"ξ", "\\xi"},     {"π", "\\pi"},
     {"ρ", "\\rho"},    {"ς", "\\varsigma"}, {"σ", "\\sigma"},   {"τ", "\\tau"},    {"υ", "\\upsilon"},
     {"φ", "\\phi"},    {"χ", "\\chi"},      {"ψ", "\\psi"},     {"ω", "\\omega"},  {"ο", "o"},
     {"Γ", "\\Gamma"},  {"Δ", "\\Delta"},    {"Θ", "\\Theta"},   {"Λ", "\\Lambda"}, {"Ξ", "\\Xi"},
     {"Π", "\\Pi"},     {"Σ", "\\Sigma"},    {"Υ", "\\Upsilon"}, {"Φ", "\\Phi"},    {"Ψ", "\\Psi"},
     {"Ω", "\\Omega"},  {"Α", "A"},          {"Β", "B"},         {"Ε", "E"},        {"Ζ", "Z"},
     {"Η", "H"},        {"Ι", "I"},          {"Κ", "K"},         {"Μ", "M"},        {"Ν", "N"},
     {"Ο", "O"},        {"Ρ", "P"},          {"Τ", "T"},         {"Χ", "X"},        {"−", "-"},
     {"≤", "\\leq"},    {"≥", "\\geq"},      {"²", "^2"},        {"₁", "_1"},       {"₂", "_2"}}};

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

std::string escaped(const std::string& text) {
  std::string result;
  for (const char c : text) result += escape_latex(c);
  for (const auto& [letter, symbol] : symbols)
    boost::replace_all(result, letter, fmt::format("\\ensuremath{{{}}}", symbol));
  return result;
}

/// After the first column, a hyphen is a minus sign.
std::string line_of(const std::vector<std::string>& cells, bool has_numbers) {
  std::vector<std::string> texts;
  for (const std::string& cell : cells) {
    texts.push_back(escaped(cell));
    if (has_numbers && texts.size() > 1) boost::replace_all(texts.back(), "-", "$-$");
  }
  return fmt::format("{} \\\\\n", fmt::join(texts, " & "));
}

}  // namespace

/// A long grid comes in pieces that each fit on a page. A row without a name stays with the one before it.
std::string as_latex(const Grid& grid, const std::string& caption) {
  std::string columns(grid.header.size(), 'r');
  columns.front() = 'l';
  if (grid.ends_in_words) columns.back() = 'l';
  const std::string opening =
      fmt::format("\\noindent\\begin{{tabular}}{{{}}}\n\\hline\n{}\\hline\n", columns, line_of(grid.header, false));
  const std::string closing = "\\hline\n\\end{tabular}\n";
  const std::size_t footer = grid.rows.size() - grid.footer_rows;
  std::string text = opening;
  for (std::size_t row = 0, on_page = 0; row < grid.rows.size(); ++row, ++on_page) {
    if (on_page >= rows_on_a_page && row < footer && !grid.rows[row][0].empty()) {
      text += fmt::format("{}\n{}", closing, opening);
      on_page = 0;
    }
    text += (row == footer ? "\\hline\n" : "") + line_of(grid.rows[row], true);
  }
  return text + closing + (caption.empty() ? "" : fmt::format("\n\\noindent{{\\footnotesize {}}}\n", escaped(caption)));
}

}  // namespace logsum::report
