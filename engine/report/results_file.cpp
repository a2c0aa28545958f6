// The results file. Its format number rises with any change that an older file would not survive.
#include <algorithm>
#include <array>

#include "engine/model/model.hpp"
#include "engine/report/estimates.hpp"
#include "engine/report/json.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {
namespace {

constexpr int results_format = 1;
constexpr std::array status_names{"estimated", "fixed", "at bound", "not identified", "infinite", "not converged"};

}  // namespace

std::string status_name(Estimate::Status status) { return status_names.at(static_cast<std::size_t>(status)); }

Json encode(Estimate::Status status) { return status_name(status); }

void decode(const Json& json, Estimate::Status& status) {
  const auto* const found = std::ranges::find(status_names, json.get<std::string>());
  if (found == status_names.end()) throw std::out_of_range("a parameter has an unknown status");
  status = static_cast<Estimate::Status>(found - status_names.begin());
}

template <>
struct Fields<Results::Source> {
  static void list(auto& visit, auto& s) {
    visit("name", s.name);
    visit("file", s.file);
    visit("data_file", s.data_file);
    visit("keep", s.keep);
    visit("text", s.text);
  }
};

template <>
struct Fields<Results::Alternative> {
  static void list(auto& visit, auto& a) {
    visit("name", a.name);
    visit("available", a.available);
    visit("chosen", a.chosen);
  }
};

template <>
struct Fields<Results::Nest> {
  static void list(auto& visit, auto& n) {
    visit("name", n.name);
    visit("lambda", n.lambda);
    visit("mu", n.mu);
  }
};

template <>
struct Fields<Results::Simulation> {
  static void list(auto& visit, auto& s) {
    visit("draws", s.draws);
    visit("flipped", s.flipped);
    visit("error", s.error);
  }
};

template <>
struct Fields<Results::Optimum> {
  static void list(auto& visit, auto& o) {
    visit("log_likelihood", o.log_likelihood);
    visit("starts", o.starts);
    visit("converged", o.converged);
  }
};

template <>
struct Fields<Results::Seconds> {
  static void list(auto& visit, auto& s) {
    visit("read", s.read);
    visit("estimate", s.estimate);
    visit("prepare", s.prepare);
    visit("minibatch", s.minibatch);
    visit("full_batch", s.full_batch);
    visit("errors", s.errors);
  }
};

template <>
struct Fields<Results> {
  static void list(auto& visit, auto& r) {
    visit("format", int{results_format});
    visit("logsum", std::string(version()));
    visit("converged", r.converged);
    visit("stop", r.stop);
    visit("problems", r.problems);
    visit("notes", r.notes);
    visit("family", r.family);
    visit("observations", r.observations);
    visit("sample_size", r.sample_size);
    visit("people", r.people);
    visit("clusters", r.clusters);
    visit("has_sampling_weights", r.has_sampling_weights);
    visit("fingerprint", r.fingerprint);
    visit("alternatives", r.alternatives);
    visit("log_likelihood", r.log_likelihood);
    visit("null_log_likelihood", r.null_log_likelihood);
    visit("constants_log_likelihood", r.constants_log_likelihood);
    visit("degrees_of_freedom", r.degrees_of_freedom);
    visit("rho_squared", r.rho_squared());
    visit("adjusted_rho_squared", r.adjusted_rho_squared());
    visit("aic", r.aic());
    visit("bic", r.bic());
    visit("parameters", r.parameters);
    visit("derived", r.derived);
    visit("nests", r.nests);
    visit("simulation", r.simulation);
    visit("optima", r.optima);
    visit("iterations", r.iterations);
    visit("epochs", r.epochs);
    visit("passes", r.passes);
    visit("seconds", r.seconds);
    visit("threads", r.threads);
    visit("options", r.options);
    visit("model", r.model);
    visit("trace", r.trace);
    visit("covariance", r.covariance);
    visit("robust_covariance", r.robust_covariance);
  }
};

}  // namespace logsum::report

namespace logsum {

const char* version() { return LOGSUM_VERSION; }

std::string to_json(const Results& results) { return report::dump(report::encode(results)); }

Results parse_results(std::string_view text, const std::string& source) {
  Results results;
  try {
    const auto json = report::Json::parse(text);
    if (const int format = json.at("format"); format != report::results_format) {
      refuse("{} is in format {}, and this logsum reads format {}. Upgrade logsum.", source, format,
             report::results_format);
    }
    report::decode(json, results);
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    refuse("{} is not a results file, as `logsum estimate --json` writes: {}.", source, quote(error.what()));
  }
  const auto is_square = [size = results.parameters.size()](const Covariance& rows) {
    return rows.size() == size && std::ranges::all_of(rows, [&](const auto& row) { return row.size() == size; });
  };
  if (results.converged && !(is_square(results.covariance) && is_square(results.robust_covariance))) {
    refuse("{} is damaged: its covariances do not fit its parameters.", source);
  }
  return results;
}

Results load_results(const std::filesystem::path& file) {
  return parse_results(read_text(file, "results file"), file.string());
}

}  // namespace logsum
