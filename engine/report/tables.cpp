// What the tables for a paper say: of one model in full, or of several side by side.
#include "engine/report/estimates.hpp"

#include <algorithm>
#include <map>
#include "engine/report/formats.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using namespace report;  // NOLINT(google-build-using-namespace)
using Labels = std::map<std::string, std::string>;

int checked(std::optional<std::size_t> digits, int otherwise) {
  if (digits && (*digits < 1 || *digits > 17)) refuse("--digits must be from 1 to 17.");
  return digits ? static_cast<int>(*digits) : otherwise;
}

Labels labels_of(const Results& results) { return parse_model(results.model.text, results.model.file).labels; }

/// A member without a label of its own takes its family's, with its levels after it.
std::string label_of(const Labels& labels, const std::string& name) {
  if (const auto own = labels.find(name); own != labels.end()) return own->second;
  const std::size_t bracket = name.find('[');
  const auto family = labels.find(name.substr(0, bracket));
  return family == labels.end()
             ? name
             : fmt::format("{} ({})", family->second, name.substr(bracket + 1, name.size() - bracket - 2));
}

std::string interval_of(const Estimate& e, int digits) {
  return std::isnan(e.robust_std_err)
             ? ""
             : fmt::format("[{}, {}]", significant(e.low(), digits), significant(e.high(), digits));
}

/// The sample and the fit, with a column for each model.
void add_footer(std::span<const Results> models, Format format, Grid& grid) {
  const auto count = [&](std::size_t number) {
    return number == 0 ? "" : format == Format::csv ? std::to_string(number) : grouped(number);
  };
  const auto add = [&](const char* name, const auto& cell) {
    std::vector<std::string> row(grid.header.size());
    std::ranges::transform(models, row.begin() + 1, cell);
    if (std::ranges::all_of(row, &std::string::empty)) return;
    row[0] = name;
    grid.rows.push_back(std::move(row));
    ++grid.footer_rows;
  };
  add("Observations", [&](const Results& r) { return count(r.observations); });
  add("With frequencies", [&](const Results& r) {
    const auto counted = static_cast<std::size_t>(std::llround(r.sample_size));
    return count(counted > r.observations ? counted : 0);
  });
  add("People", [&](const Results& r) { return count(r.people); });
  add("Clusters", [&](const Results& r) { return count(r.clusters == r.people ? 0 : r.clusters); });
  add("Parameters", [&](const Results& r) { return count(r.degrees_of_freedom); });
  add("Null log likelihood", [](const Results& r) { return fixed(r.null_log_likelihood, 2); });
  add("Log likelihood", [](const Results& r) { return fixed(r.log_likelihood, 2); });
  add("Adjusted rho-squared", [](const Results& r) { return fixed(r.adjusted_rho_squared(), 4); });
  add("AIC", [](const Results& r) { return fixed(r.aic(), 1); });
  add("BIC", [](const Results& r) { return fixed(r.bic(), 1); });
  add("Warning", [](const Results& r) { return !r.converged ? "FAILED" : r.calibration.empty() ? "" : "calibrated"; });
}

/// For a program to read, so it has names and no labels.
Grid full_numbers(const Results& results, std::optional<std::size_t> digits) {
  const bool has_bootstrap = results.bootstrap.replicates > 0;
  Grid grid{{"name", "value", "std_err", "robust_std_err", "t", "p", "low", "high", "remark"}, {}};
  if (has_bootstrap)
    grid.header.insert(grid.header.end() - 1, {"bootstrap_std_err", "bootstrap_low", "bootstrap_high"});
  for (const auto* estimates : {&results.parameters, &results.derived}) {
    for (const Estimate& e : *estimates) {
      auto& row = grid.rows.emplace_back(1, e.name);
      std::vector numbers{has_value(e) ? e.value : NAN, e.std_err, e.robust_std_err, e.t(), e.p(), e.low(), e.high()};
      if (has_bootstrap) numbers.insert(numbers.end(), {e.bootstrap_std_err, e.bootstrap_low, e.bootstrap_high});
      for (const double number : numbers)
        row.push_back(digits || std::isnan(number) ? significant(number, checked(digits, 0))
                                                   : fmt::format("{}", number));
      row.push_back(remark(e));
    }
  }
  return grid;
}

Grid one_model(const Results& results, Format format, std::optional<std::size_t> digits) {
  const Labels labels = labels_of(results);
  Grid grid =
      estimates_grid("Parameter", results.parameters, digits ? std::optional(checked(digits, 0)) : std::nullopt);
  const Grid derived = estimates_grid("", results.derived, digits ? std::optional(checked(digits, 0)) : std::nullopt);
  for (std::size_t row = 0; const Estimate& e : results.derived) {
    std::string& last = grid.rows.emplace_back(derived.rows[row++]).back();
    if (last.empty()) last = interval_of(e, checked(digits, 3));
  }
  for (auto& row : grid.rows) row[0] = label_of(labels, row[0]);
  add_footer({&results, 1}, format, grid);
  return grid;
}

/// Two rows for each name: the values, and below them the errors or the intervals.
void add_side_by_side(std::span<const Results> models, std::vector<Estimate> Results::*kind, const Labels& labels,
                      Format format, int digits, Grid& grid) {
  const bool is_derived = kind == &Results::derived;
  std::map<std::string, std::size_t> positions;
  for (std::size_t column = 1; const Results& model : models) {
    for (const Estimate& e : model.*kind) {
      const std::string label = label_of(labels, e.name);
      const auto [entry, is_new] = positions.emplace(e.name, grid.rows.size());
      if (is_new) grid.rows.emplace_back(grid.header.size())[0] = label;
      if (is_new)
        grid.rows.emplace_back(grid.header.size())[0] =
            format != Format::csv ? "" : label + (is_derived ? ": 95 % interval" : ": robust error");
      const std::string error = significant(e.robust_std_err, digits);
      // A spreadsheet would take a number in parentheses for a negative one.
      const std::string below =
          format == Format::csv && !error.empty() ? error : "(" + (error.empty() ? remark(e) : error) + ")";
      grid.rows[entry->second][column] = has_value(e) ? significant(e.value, digits) : "";
      grid.rows[entry->second + 1][column] = is_derived ? interval_of(e, digits) : below == "()" ? "" : below;
    }
    ++column;
  }
}

}  // namespace

std::string to_table(const Results& results, const std::filesystem::path& file, std::optional<std::size_t> digits) {
  const Format format = format_of(file);
  return as_table(format == Format::csv ? full_numbers(results, digits) : one_model(results, format, digits),
                  results.model.name, "", format);
}

std::string to_table(const Comparison& comparison, const std::filesystem::path& file,
                     std::optional<std::size_t> digits) {
  const Format format = format_of(file);
  Grid grid{{""}, {}};
  Labels labels;
  std::ranges::copy(comparison.names, std::back_inserter(grid.header));
  for (const Results& model : comparison.models) labels.merge(labels_of(model));
  for (const auto kind : {&Results::parameters, &Results::derived})
    add_side_by_side(comparison.models, kind, labels, format, checked(digits, 3), grid);
  add_footer(comparison.models, format, grid);
  const bool has_intervals =
      std::ranges::any_of(comparison.models, [](const Results& r) { return !r.derived.empty(); });
  std::string caption = fmt::format("Robust standard errors are in parentheses{}.",
                                    has_intervals ? ", and 95 % intervals in brackets" : "");
  if (!comparison.same_observations)
    caption += " The models use different observations, so their fit cannot be compared.";
  return as_table(grid, "Estimates", caption, format);
}

void check_table(const std::filesystem::path& file, std::optional<std::size_t> digits) {
  format_of(file);
  checked(digits, 0);
}

}  // namespace logsum
