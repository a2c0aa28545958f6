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

Grid shares_grid(const Prediction& prediction) {
  Grid grid{{"Alternative", "Share %", "95 % interval"}, {}};
  if (prediction.base)
    grid.header = {"Alternative", "Scenario %", "95 % interval", "Base %", "Change", "95 % interval"};
  if (!prediction.observed.empty()) grid.header.insert(grid.header.end(), {"Predicted", "Observed"});
  for (std::size_t index = 0; const Estimate& share : prediction.outcome.shares) {
    const auto [low, high] = share_interval(share);
    auto& row = grid.rows.emplace_back(
        std::vector{share.name, fixed(100 * share.value, 2),
                    std::isnan(low) ? "" : fmt::format("{:.2f} to {:.2f}", 100 * low, 100 * high)});
    if (prediction.base && prediction.change) {
      const Estimate& change = prediction.change->shares[index];
      row.insert(row.end(), {fixed(100 * prediction.base->shares[index].value, 2),
                             fmt::format("{:+.2f}", 100 * change.value), interval(change, 100, 2)});
    }
    if (!prediction.observed.empty())
      row.insert(row.end(), {fixed(share.value * prediction.total_weight, 1), fixed(prediction.observed[index], 1)});
    ++index;
  }
  return grid;
}

Grid totals_grid(const Prediction& prediction) {
  Grid grid{{}, {{"Mean logsum", fixed(prediction.outcome.logsum.value, 4), ""}}, true};
  if (prediction.base && prediction.change) {
    const Estimate& change = prediction.change->logsum;
    grid.rows.push_back({"In the base", fixed(prediction.base->logsum.value, 4), ""});
    grid.rows.push_back({"Change", fmt::format("{:+.4f}", change.value),
                         std::isnan(change.robust_std_err) ? "" : fmt::format("({})", interval(change, 1, 4))});
  }
  if (std::isnan(prediction.log_likelihood)) return grid;
  grid.rows.push_back({"Log likelihood", fixed(prediction.log_likelihood, 4), ""});
  grid.rows.push_back({"Null log likelihood", fixed(prediction.null_log_likelihood, 4), ""});
  grid.rows.push_back({"Rho-squared", fixed(1 - prediction.log_likelihood / prediction.null_log_likelihood, 4), ""});
  return grid;
}

template <class Value>
Json by_name(const Estimates& estimates, const Value& value) {
  Json object = Json::object();
  for (const Estimate& estimate : estimates) object[estimate.name] = value(estimate);
  return object;
}

Json values(const Estimates& estimates) {
  return by_name(estimates, [](const Estimate& e) { return e.value; });
}
Json ends(const Estimate& e) { return Json::array({e.low(), e.high()}); }

}  // namespace

std::string to_text(const Prediction& prediction) {
  report::Document document{prediction.model, {}};
  const std::string scenario = prediction.set.empty() ? "" : fmt::format(", with {}", fmt::join(prediction.set, "; "));
  document.add(report::Paragraph{
      fmt::format("A prediction for {} observations{}.", grouped(prediction.observations), scenario)});
  if (!prediction.converged)
    document.add(report::Paragraph{"THE ESTIMATION FAILED, so these numbers cannot be trusted.", true});
  if (!prediction.outcome.shares.empty()) document.add(shares_grid(prediction));
  document.add(totals_grid(prediction));
  for (const auto& [column, shares] : prediction.elasticities) {
    Grid grid{{"Share of", "Elasticity to " + column, "95 % interval"}, {}};
    for (const Estimate& share : shares)
      grid.rows.push_back({share.name, fixed(share.value, 4), interval(share, 1, 4)});
    document.add(std::move(grid));
  }
  for (const std::string& note : prediction.notes) document.add(report::Paragraph{"Note: " + note});
  return as_text(document);
}

std::string to_json(const Prediction& prediction) {
  const Estimates& shares = prediction.outcome.shares;
  Json json{{"model", prediction.model},
            {"converged", prediction.converged},
            {"observations", prediction.observations},
            {"shares", values(shares)},
            {"logsum", prediction.outcome.logsum.value},
            {"elasticities", Json::object()}};
  Json intervals{{"shares", by_name(shares, share_interval)},
                 {"logsum", ends(prediction.outcome.logsum)},
                 {"elasticities", Json::object()}};
  for (const auto& [column, elasticities] : prediction.elasticities) {
    json["elasticities"][column] = values(elasticities);
    intervals["elasticities"][column] = by_name(elasticities, ends);
  }
  if (prediction.base && prediction.change) {
    json["set"] = prediction.set;
    json["base_shares"] = values(prediction.base->shares);
    json["base_logsum"] = prediction.base->logsum.value;
    intervals["share_changes"] = by_name(prediction.change->shares, ends);
    intervals["logsum_change"] = ends(prediction.change->logsum);
  }
  if (!std::isnan(prediction.log_likelihood)) {
    json["log_likelihood"] = prediction.log_likelihood;
    json["null_log_likelihood"] = prediction.null_log_likelihood;
    json["predicted"] = by_name(shares, [&](const Estimate& e) { return e.value * prediction.total_weight; });
    json["observed"] = by_name(shares, [&](const Estimate& e) { return prediction.observed[&e - shares.data()]; });
  }
  json["intervals"] = std::move(intervals);
  json["notes"] = prediction.notes;
  return report::dump(json);
}

}  // namespace logsum
