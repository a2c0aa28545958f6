// What the report of a prediction says.
#include "engine/report/prediction.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace report {
namespace {

constexpr std::size_t most_shown = 30;
constexpr const char* interval_header = "95 % interval";

std::string interval(std::pair<double, double> ends, double scale, int decimals) {
  return std::isnan(ends.first)
             ? ""
             : fmt::format("{} to {}", fixed(scale * ends.first, decimals), fixed(scale * ends.second, decimals));
}

std::string interval(const Estimate& e, double scale, int decimals) {
  return interval({e.low(), e.high()}, scale, decimals);
}

/// A grid with a row for each share that is shown, built column by column.
class Columns {
 public:
  explicit Columns(const PredictedPart& part) : part_(part), shown_(shares_shown(part)) {
    grid_.rows.resize(shown_.size());
    add(part.name.empty() ? "Alternative" : part.name, [&](std::size_t at) { return part.outcome.shares[at].name; });
  }

  /// A column that would be empty is left out.
  template <class Cell>
  void add(std::string header, const Cell& cell) {
    if (std::ranges::all_of(shown_, [&](std::size_t at) { return cell(at).empty(); })) return;
    grid_.header.push_back(std::move(header));
    for (std::size_t row = 0; row < shown_.size(); ++row) grid_.rows[row].push_back(cell(shown_[row]));
  }

  void add_values(std::string header, const std::vector<Estimate>& all, double scale, int decimals,
                  bool are_shares = false) {
    add(std::move(header), [&](std::size_t at) { return fixed(scale * all[at].value, decimals); });
    add(interval_header, [&](std::size_t at) {
      return are_shares ? interval(share_interval(all[at]), scale, decimals) : interval(all[at], scale, decimals);
    });
  }

  /// With the base and the change, if there is a scenario.
  void add_outcome(const std::string& what, std::vector<Estimate> PredictedPart::Outcome::*member, double scale,
                   int decimals) {
    const std::string unit = scale == 1 ? "" : " %";
    add_values(what + unit, part_.outcome.*member, scale, decimals, scale != 1);
    if (!part_.base || !part_.change) return;
    const std::vector<Estimate>& change = *part_.change.*member;
    add("Base" + unit,
        [&, &base = *part_.base.*member](std::size_t at) { return fixed(scale * base[at].value, decimals); });
    add("Change", [&](std::size_t at) { return fmt::format("{:+.{}f}", scale * change[at].value, decimals); });
    add(interval_header, [&](std::size_t at) { return interval(change[at], scale, decimals); });
  }

  Grid take() { return std::move(grid_); }

 private:
  const PredictedPart& part_;
  std::vector<std::size_t> shown_;
  Grid grid_;
};

void add_shares(const PredictedPart& part, Document& document) {
  using Outcome = PredictedPart::Outcome;
  const bool has_amounts = !part.outcome.participation.empty();
  const bool is_share = !part.is_mean && !has_amounts;
  const bool are_many = part.outcome.shares.size() > most_shown;
  Columns columns(part);
  const char* what = has_amounts ? "Mean amount" : part.base ? "Scenario" : is_share ? "Share" : "Value";
  columns.add_outcome(what, &Outcome::shares, is_share ? 100 : 1, is_share && !are_many ? 2 : 4);
  if (!part.observed.empty() && is_share) {
    columns.add("Predicted",
                [&](std::size_t at) { return fixed(part.outcome.shares[at].value * part.total_weight, 1); });
    columns.add("Observed", [&](std::size_t at) { return fixed(part.observed[at], 1); });
  } else if (!part.observed.empty()) {
    columns.add("Observed", [&](std::size_t at) { return fixed(part.observed[at] / part.total_weight, 4); });
  }
  document.add(columns.take());
  if (are_many)
    document.add(Paragraph{fmt::format("These are the largest of {} alternatives. --json writes them all.",
                                       grouped(part.outcome.shares.size()))});
  if (!has_amounts) return;
  Columns participation(part);
  participation.add_outcome("Participation", &Outcome::participation, 100, 2);
  document.add(participation.take());
}

void add_responses(const Prediction& prediction, const PredictedPart& part, Document& document) {
  if (!part.outcome.totals.empty()) {
    Columns columns(part);
    columns.add_outcome("Total of " + prediction.total, &PredictedPart::Outcome::totals, 1, 1);
    document.add(columns.take());
  }
  const auto add = [&](const std::string& what, const PredictedPart::Elasticity& response, int decimals) {
    Columns columns(part);
    columns.add_values(what + response.column, response.shares, 1, decimals);
    document.add(columns.take());
  };
  for (const PredictedPart::Elasticity& elasticity : part.elasticities) add("Elasticity to ", elasticity, 4);
  for (const PredictedPart::Elasticity& effect : part.effects) add("Effect of ", effect, 6);
}

void add_welfare(const PredictedPart& part, Grid& grid) {
  const auto add_change = [&](const char* name, const Estimate& change) {
    if (std::isnan(change.value)) return;
    grid.rows.push_back({name, fmt::format("{:+.4f}", change.value),
                         std::isnan(change.robust_std_err) ? "" : fmt::format("({})", interval(change, 1, 4))});
  };
  if (!std::isnan(part.outcome.logsum.value)) {
    grid.rows.push_back({"Mean logsum", fixed(part.outcome.logsum.value, 4), ""});
    if (part.base) grid.rows.push_back({"In the base", fixed(part.base->logsum.value, 4), ""});
    if (part.change) add_change("Change", part.change->logsum);
  }
  if (part.surplus) add_change("Change in consumer surplus", *part.surplus);
}

void add_fit(const Prediction& prediction, Grid& grid) {
  if (!std::isnan(prediction.log_likelihood))
    grid.rows.push_back({"Log likelihood", fixed(prediction.log_likelihood, 4), ""});
  if (std::isnan(prediction.null_log_likelihood)) return;
  grid.rows.push_back({"Null log likelihood", fixed(prediction.null_log_likelihood, 4), ""});
  grid.rows.push_back({"Rho-squared", fixed(1 - prediction.log_likelihood / prediction.null_log_likelihood, 4), ""});
}

/// The choice and then each outcome: of the whole, or of one segment.
void add_parts(const Prediction& prediction, const std::vector<const PredictedPart*>& parts, bool is_whole,
               Document& document) {
  Grid summary{{}, {}, true};
  for (const PredictedPart* part : parts) {
    if (is_whole && !part->outcome.shares.empty()) document.add(plot_prediction(*part));
    if (!part->outcome.shares.empty()) add_shares(*part, document);
  }
  if (parts[0]->name.empty()) add_welfare(*parts[0], summary);
  if (is_whole) add_fit(prediction, summary);
  if (!summary.rows.empty()) document.add(std::move(summary));
  for (const PredictedPart* part : parts) add_responses(prediction, *part, document);
}

void add_segments(const Prediction& prediction, std::vector<const PredictedPart*> parts, Document& document) {
  std::erase_if(parts, [](const PredictedPart* part) { return part->segments.empty(); });
  const std::size_t count = parts.empty() ? 0 : parts[0]->segments.size();
  for (std::size_t segment = 0; segment < std::min(count, most_shown); ++segment) {
    std::vector<const PredictedPart*> own(parts.size());
    std::ranges::transform(parts, own.begin(), [&](const PredictedPart* part) { return &part->segments[segment]; });
    document.add(
        Heading{fmt::format("{}: {} ({} observations)", prediction.by, own[0]->level, grouped(own[0]->observations))});
    add_parts(prediction, own, false, document);
  }
  if (count > most_shown)
    document.add(Paragraph{fmt::format("These are the first of {} segments. --json writes them all.", grouped(count))});
}

Document describe(const Prediction& prediction) {
  Document document{prediction.model, {}};
  const std::string scenario = prediction.set.empty() ? "" : fmt::format(", with {}", fmt::join(prediction.set, "; "));
  document.add(
      Paragraph{fmt::format("A prediction for {} observations{}.", grouped(prediction.observations), scenario)});
  if (!prediction.converged)
    document.add(Paragraph{"THE ESTIMATION FAILED, so these numbers cannot be trusted.", true});
  std::vector<const PredictedPart*> parts{&prediction};
  for (const PredictedPart& outcome : prediction.outcomes) parts.push_back(&outcome);
  add_parts(prediction, parts, true, document);
  add_segments(prediction, parts, document);
  for (const std::string& note : prediction.notes) document.add(Paragraph{"Note: " + note});
  return document;
}

}  // namespace

std::vector<std::size_t> shares_shown(const PredictedPart& part) {
  std::vector<std::size_t> positions(part.outcome.shares.size());
  std::iota(positions.begin(), positions.end(), 0);
  if (positions.size() <= most_shown) return positions;
  std::ranges::stable_sort(positions, std::greater<>(),
                           [&](std::size_t at) { return std::fmax(0, part.outcome.shares[at].value); });
  positions.resize(most_shown);
  return positions;
}

}  // namespace report

std::string to_text(const Prediction& prediction) { return as_text(report::describe(prediction)); }

std::string to_html(const Prediction& prediction) { return as_html(report::describe(prediction)); }

}  // namespace logsum
