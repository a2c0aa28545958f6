// What the report of a prediction says.
#include <algorithm>

#include "engine/report/document.hpp"
#include "engine/report/json.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using report::fixed;
using report::Grid;
using report::Json;
using Estimates = std::vector<Estimate>;

std::string interval(const Estimate& e, double scale, int decimals) {
  return std::isnan(e.robust_std_err)
             ? ""
             : fmt::format("{} to {}", fixed(scale * e.low(), decimals), fixed(scale * e.high(), decimals));
}

/// A share's interval stays between 0 and 1.
std::pair<double, double> share_interval(const Estimate& e) {
  return {std::max(e.low(), 0.0), std::min(e.high(), 1.0)};
}

Grid shares_grid(const PredictedPart& part) {
  const double scale = part.is_mean ? 1 : 100;
  const int decimals = part.is_mean ? 4 : 2;
  const std::string unit = part.is_mean ? "" : " %";
  Grid grid{{part.name.empty() ? "Alternative" : part.name, part.is_mean ? "Value" : "Share %", "95 % interval"}, {}};
  if (part.base)
    grid.header = {grid.header[0], "Scenario" + unit, "95 % interval", "Base" + unit, "Change", "95 % interval"};
  if (!part.observed.empty() && !part.is_mean) grid.header.emplace_back("Predicted");
  if (!part.observed.empty()) grid.header.emplace_back("Observed");
  for (std::size_t index = 0; const Estimate& share : part.outcome.shares) {
    const auto [low, high] = part.is_mean ? std::pair(share.low(), share.high()) : share_interval(share);
    auto& row = grid.rows.emplace_back(std::vector{
        share.name, fixed(scale * share.value, decimals),
        std::isnan(low) ? "" : fmt::format("{} to {}", fixed(scale * low, decimals), fixed(scale * high, decimals))});
    if (part.base && part.change) {
      const Estimate& change = part.change->shares[index];
      row.insert(row.end(),
                 {fixed(scale * part.base->shares[index].value, decimals),
                  fmt::format("{:+.{}f}", scale * change.value, decimals), interval(change, scale, decimals)});
    }
    if (!part.observed.empty() && part.is_mean)
      row.push_back(fixed(part.observed[index] / part.total_weight, decimals));
    if (!part.observed.empty() && !part.is_mean)
      row.insert(row.end(), {fixed(share.value * part.total_weight, 1), fixed(part.observed[index], 1)});
    ++index;
  }
  return grid;
}

Grid totals_grid(const Prediction& prediction) {
  Grid grid{{}, {}, true};
  const bool has_logsum = !std::isnan(prediction.outcome.logsum.value);
  if (has_logsum) grid.rows.push_back({"Mean logsum", fixed(prediction.outcome.logsum.value, 4), ""});
  if (prediction.base && prediction.change) {
    const Estimate& change = prediction.change->logsum;
    grid.rows.push_back({"In the base", fixed(prediction.base->logsum.value, 4), ""});
    grid.rows.push_back({"Change", fmt::format("{:+.4f}", change.value),
                         std::isnan(change.robust_std_err) ? "" : fmt::format("({})", interval(change, 1, 4))});
  }
  if (!std::isnan(prediction.log_likelihood))
    grid.rows.push_back({"Log likelihood", fixed(prediction.log_likelihood, 4), ""});
  if (std::isnan(prediction.null_log_likelihood)) return grid;
  grid.rows.push_back({"Null log likelihood", fixed(prediction.null_log_likelihood, 4), ""});
  grid.rows.push_back({"Rho-squared", fixed(1 - prediction.log_likelihood / prediction.null_log_likelihood, 4), ""});
  return grid;
}

void add_elasticities(const PredictedPart& part, report::Document& document) {
  for (const auto& [column, shares] : part.elasticities) {
    Grid grid{{part.name.empty() ? "Share of" : part.name, "Elasticity to " + column, "95 % interval"}, {}};
    for (const Estimate& share : shares)
      grid.rows.push_back({share.name, fixed(share.value, 4), interval(share, 1, 4)});
    document.add(std::move(grid));
  }
}

template <class Value>
Json by_name(const Estimates& estimates, const Value& value) {
  Json object = Json::object();
  for (const Estimate& estimate : estimates) object[estimate.name] = value(estimate);
  return object;
}

Json ends(const Estimate& e) { return Json::array({e.low(), e.high()}); }

/// A continuous outcome has `mean` where the others have `shares`, and one number where they have one by name.
void add_part(const PredictedPart& part, Json& json) {
  const auto each = [&](const Estimates& estimates, const auto& value) {
    return part.is_mean ? Json(value(estimates[0])) : by_name(estimates, value);
  };
  const auto value = [](const Estimate& e) { return e.value; };
  const std::string key = part.is_mean ? "mean" : "shares";
  const Estimates& shares = part.outcome.shares;
  json["observations"] = part.observations;
  json[key] = each(shares, value);
  json["logsum"] = part.outcome.logsum.value;
  json["elasticities"] = Json::object();
  Json intervals{{key, part.is_mean ? ends(shares[0]) : by_name(shares, share_interval)},
                 {"logsum", ends(part.outcome.logsum)},
                 {"elasticities", Json::object()}};
  for (const auto& [column, elasticities] : part.elasticities) {
    json["elasticities"][column] = each(elasticities, value);
    intervals["elasticities"][column] = each(elasticities, ends);
  }
  if (part.base && part.change) {
    json["base_" + key] = each(part.base->shares, value);
    json["base_logsum"] = part.base->logsum.value;
    intervals[part.is_mean ? "mean_change" : "share_changes"] = each(part.change->shares, ends);
    intervals["logsum_change"] = ends(part.change->logsum);
  }
  if (part.observed.size() == shares.size() && !part.base) {
    const double per = part.is_mean ? part.total_weight : 1;
    json["predicted"] = each(shares, [&](const Estimate& e) { return e.value * part.total_weight / per; });
    json["observed"] = each(shares, [&](const Estimate& e) { return part.observed[&e - shares.data()] / per; });
  }
  json["intervals"] = std::move(intervals);
}

}  // namespace

std::string to_text(const Prediction& prediction) {
  report::Document document{prediction.model, {}};
  const std::string scenario = prediction.set.empty() ? "" : fmt::format(", with {}", fmt::join(prediction.set, "; "));
  document.add(report::Paragraph{
      fmt::format("A prediction for {} observations{}.", grouped(prediction.observations), scenario)});
  if (!prediction.converged)
    document.add(report::Paragraph{"THE ESTIMATION FAILED, so these numbers cannot be trusted.", true});
  if (!prediction.outcome.shares.empty()) document.add(shares_grid(prediction));
  for (const PredictedPart& outcome : prediction.outcomes) document.add(shares_grid(outcome));
  if (Grid totals = totals_grid(prediction); !totals.rows.empty()) document.add(std::move(totals));
  add_elasticities(prediction, document);
  for (const PredictedPart& outcome : prediction.outcomes) add_elasticities(outcome, document);
  for (const std::string& note : prediction.notes) document.add(report::Paragraph{"Note: " + note});
  return as_text(document);
}

std::string to_json(const Prediction& prediction) {
  Json json{{"model", prediction.model}, {"converged", prediction.converged}};
  add_part(prediction, json);
  if (!prediction.set.empty()) json["set"] = prediction.set;
  if (!std::isnan(prediction.log_likelihood)) {
    json["log_likelihood"] = prediction.log_likelihood;
    json["null_log_likelihood"] = prediction.null_log_likelihood;
  }
  for (const PredictedPart& outcome : prediction.outcomes) add_part(outcome, json["outcomes"][outcome.name]);
  json["notes"] = prediction.notes;
  return report::dump(json);
}

}  // namespace logsum
