// The figures of the engine's reports as R's values, by way of their JSON.
#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/report/json.hpp"

#include "binding.hpp"

namespace logsum::r {
namespace {

using cpp11::safe;
using report::Json;
using Items = std::vector<std::reference_wrapper<const Json>>;
using Outcome = PredictedPart::Outcome;

cpp11::sexp convert(const Json& json);

/// The plainest thing that holds them all: a vector, a data frame, or else a list.
cpp11::sexp convert(const Items& items) {
  const auto are_all = [&](const auto& is_so) { return !items.empty() && std::ranges::all_of(items, is_so); };
  const auto vector_of = [&](SEXPTYPE type, const auto& put) {
    cpp11::sexp vector = safe[Rf_allocVector](type, items.size());
    for (R_xlen_t index = 0; const Json& item : items) put(vector, index++, item);
    return vector;
  };
  if (are_all([](const Json& item) { return item.is_number() || item.is_null(); })) {
    return vector_of(REALSXP, [](SEXP to, R_xlen_t at, const Json& item) {
      REAL(to)[at] = item.is_null() || std::isnan(item.get<double>()) ? NA_REAL : item.get<double>();
    });
  }
  if (are_all([](const Json& item) { return item.is_boolean(); }))
    return vector_of(LGLSXP, [](SEXP to, R_xlen_t at, const Json& item) { LOGICAL(to)[at] = item.get<bool>(); });
  if (are_all([](const Json& item) { return item.is_string(); })) {
    std::vector<std::string> texts(items.size());
    std::ranges::transform(items, texts.begin(), [](const Json& item) { return item.get<std::string>(); });
    return as_r(texts);
  }
  if (are_all([](const Json& item) { return item.is_object(); })) {
    static const Json absent;
    Members columns;
    for (const auto& member : items[0].get().items()) {
      Items cells;
      for (const Json& item : items) cells.emplace_back(item.contains(member.key()) ? item[member.key()] : absent);
      columns.emplace_back(member.key(), convert(cells));
    }
    return as_frame(columns, items.size());
  }
  return vector_of(VECSXP, [](SEXP to, R_xlen_t at, const Json& item) { SET_VECTOR_ELT(to, at, convert(item)); });
}

Members members_of(const Json& object) {
  Members members;
  for (const auto& member : object.items()) members.emplace_back(member.key(), convert(member.value()));
  return members;
}

cpp11::sexp convert(const Json& json) {
  if (json.is_array()) return convert(Items(json.begin(), json.end()));
  return json.is_object() ? as_list(members_of(json)) : convert(Items(1, std::cref(json)));
}

cpp11::sexp matrix_of(const Covariance& rows, const std::vector<Estimate>& parameters) {
  const int size = static_cast<int>(parameters.size());
  cpp11::sexp matrix = safe[Rf_allocMatrix](REALSXP, size, size);
  double* next = REAL(matrix);
  std::fill_n(next, Rf_xlength(matrix), NA_REAL);
  for (const std::vector<double>& row : rows) next = std::ranges::copy(row, next).out;
  std::vector<std::string> names(parameters.size());
  std::ranges::transform(parameters, names.begin(), &Estimate::name);
  matrix.attr("dimnames") = cpp11::writable::list({as_r(names), as_r(names)});
  return matrix;
}

Json row_of(const Estimate& e, Json row = Json::object()) {
  row.update({{"name", e.name},
              {"value", e.value},
              {"std_err", e.std_err},
              {"robust_std_err", e.robust_std_err},
              {"low", e.low()},
              {"high", e.high()}});
  return row;
}

/// A scenario adds the base, and the change with its interval.
template <class Figure>
Json rows_of(const PredictedPart& part, Figure Outcome::*figure) {
  const auto listed = [&](const Outcome& outcome) { return std::vector<Estimate>{outcome.*figure}; };
  Json rows = Json::array();
  for (const Estimate& each : listed(part.outcome)) rows.push_back(row_of(each));
  if (!part.base || !part.change) return rows;
  for (std::size_t index = 0; const Estimate& base : listed(*part.base)) rows[index++]["base"] = base.value;
  for (std::size_t index = 0; const Estimate& change : listed(*part.change))
    rows[index++].update({{"change", change.value}, {"change_low", change.low()}, {"change_high", change.high()}});
  return rows;
}

Json rows_of(const std::vector<PredictedPart::Elasticity>& responses) {
  Json rows = Json::array();
  for (const auto& [column, shares] : responses) {
    for (const Estimate& share : shares) rows.push_back(row_of(share, {{"column", column}}));
  }
  return rows;
}

Json part_of(const PredictedPart& part) {
  Json json{{"observations", part.observations}};
  const auto put = [&](const char* key, Json rows) {
    if (!rows.empty()) json[key] = std::move(rows);
  };
  Json shares = rows_of(part, &Outcome::shares);
  for (std::size_t index = 0; const double count : part.observed)
    shares[index++]["observed"] = count / part.total_weight;
  put(part.outcome.participation.empty() ? "shares" : "amounts", std::move(shares));
  put("participation", rows_of(part, &Outcome::participation));
  put("totals", rows_of(part, &Outcome::totals));
  if (!std::isnan(part.outcome.logsum.value)) put("logsum", rows_of(part, &Outcome::logsum));
  if (part.surplus) put("surplus", Json::array({row_of(*part.surplus)}));
  put("elasticities", rows_of(part.elasticities));
  put("effects", rows_of(part.effects));
  for (const PredictedPart& segment : part.segments) json["segments"][segment.level] = part_of(segment);
  return json;
}

}  // namespace

cpp11::sexp figures_of(const std::string& json) { return convert(Json::parse(json)); }

/// The covariances go straight into matrices, since the file may pack them.
cpp11::sexp figures_of(const Results& results) {
  Results rest = results;
  rest.covariance = rest.robust_covariance = {};
  Members figures = members_of(Json::parse(to_json(rest)));
  for (auto& [key, value] : figures) {
    if (key == "covariance") value = matrix_of(results.covariance, results.parameters);
    if (key == "robust_covariance") value = matrix_of(results.robust_covariance, results.parameters);
  }
  return as_list(figures);
}

cpp11::sexp figures_of(const Prediction& prediction) {
  Json json = part_of(prediction);
  for (const PredictedPart& outcome : prediction.outcomes) json["outcomes"][outcome.name] = part_of(outcome);
  json["log_likelihood"] = prediction.log_likelihood;
  json["null_log_likelihood"] = prediction.null_log_likelihood;
  json["notes"] = prediction.notes;
  return convert(json);
}

}  // namespace logsum::r
