// A prediction as JSON.
#include "engine/report/json.hpp"
#include "engine/report/prediction.hpp"
#include "engine/report/report.hpp"

namespace logsum {
namespace {

using report::Json;
using Estimates = std::vector<Estimate>;

/// An ordered object looks through all its keys for each new one, so these are appended.
template <class Value>
Json by_name(const Estimates& estimates, const Value& value) {
  Json::object_t object;
  for (const Estimate& estimate : estimates) object.emplace_back(estimate.name, value(estimate));
  return object;
}

double value_of(const Estimate& e) { return e.value; }
Json ends(const Estimate& e) { return Json::array({e.low(), e.high()}); }

/// A continuous outcome has `mean` where the others have `shares`, and one number where they have one by name.
class PartWriter {
 public:
  PartWriter(const PredictedPart& part, Json& json)
      : part_(part),
        json_(json),
        key_(part.is_mean                         ? "mean"
             : part.outcome.participation.empty() ? "shares"
                                                  : "amounts") {}

  void write() {
    json_["observations"] = part_.observations;
    put(key_, part_.outcome.shares);
    if (key_ == "shares") intervals_[key_] = by_name(part_.outcome.shares, report::share_interval);
    put("logsum", part_.outcome.logsum);
    json_["elasticities"] = intervals_["elasticities"] = Json::object();
    put("elasticities", part_.elasticities);
    put("effects", part_.effects);
    if (!part_.outcome.participation.empty()) put("participation", part_.outcome.participation);
    if (!part_.outcome.totals.empty()) put("totals", part_.outcome.totals);
    if (part_.base && part_.change) write_scenario(*part_.base, *part_.change);
    if (part_.surplus) put("surplus", *part_.surplus);
    if (!part_.observed.empty()) write_observed();
    json_["intervals"] = std::move(intervals_);
  }

 private:
  template <class Value>
  [[nodiscard]] Json each(const Estimates& estimates, const Value& value) const {
    return part_.is_mean ? Json(value(estimates[0])) : by_name(estimates, value);
  }

  void put(const std::string& key, const Estimate& estimate) {
    json_[key] = estimate.value;
    intervals_[key] = ends(estimate);
  }

  void put(const std::string& key, const Estimates& estimates) {
    json_[key] = each(estimates, value_of);
    intervals_[key] = each(estimates, ends);
  }

  void put(const std::string& key, const std::vector<PredictedPart::Elasticity>& responses) {
    for (const auto& [column, shares] : responses) {
      json_[key][column] = each(shares, value_of);
      intervals_[key][column] = each(shares, ends);
    }
  }

  void write_scenario(const PredictedPart::Outcome& base, const PredictedPart::Outcome& change) {
    json_["base_" + key_] = each(base.shares, value_of);
    json_["base_logsum"] = base.logsum.value;
    intervals_[part_.is_mean ? "mean_change" : "share_changes"] = each(change.shares, ends);
    intervals_["logsum_change"] = ends(change.logsum);
    if (!base.participation.empty()) json_["base_participation"] = each(base.participation, value_of);
    if (base.totals.empty()) return;
    json_["base_totals"] = each(base.totals, value_of);
    intervals_["total_changes"] = each(change.totals, ends);
  }

  void write_observed() {
    const Estimates& shares = part_.outcome.shares;
    const double per = key_ == "shares" ? 1 : part_.total_weight;
    json_["predicted"] = each(shares, [&](const Estimate& e) { return e.value * part_.total_weight / per; });
    json_["observed"] = each(shares, [&](const Estimate& e) { return part_.observed[&e - shares.data()] / per; });
  }

  const PredictedPart& part_;
  Json& json_;
  std::string key_;
  Json intervals_;
};

void add_part(const PredictedPart& part, Json& json) {
  PartWriter(part, json).write();
  Json::object_t segments;
  for (const PredictedPart& segment : part.segments) {
    segments.emplace_back(segment.level, Json());
    PartWriter(segment, segments.back().second).write();
  }
  if (!segments.empty()) json["segments"] = std::move(segments);
}

}  // namespace

std::string to_json(const Prediction& prediction) {
  Json json{{"model", prediction.model}, {"converged", prediction.converged}};
  add_part(prediction, json);
  if (!prediction.set.empty()) json["set"] = prediction.set;
  if (!prediction.by.empty()) json["by"] = prediction.by;
  if (!prediction.total.empty()) json["total"] = prediction.total;
  if (!std::isnan(prediction.log_likelihood)) {
    json["log_likelihood"] = prediction.log_likelihood;
    json["null_log_likelihood"] = prediction.null_log_likelihood;
  }
  for (const PredictedPart& outcome : prediction.outcomes) add_part(outcome, json["outcomes"][outcome.name]);
  json["notes"] = prediction.notes;
  return report::dump(json);
}

}  // namespace logsum
