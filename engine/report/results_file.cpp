// The results file. Its format number rises with any change that an older file would not survive.
#include <algorithm>
#include <array>

#include "engine/estimation/saved.hpp"
#include "engine/model/model.hpp"
#include "engine/report/estimates.hpp"
#include "engine/report/json.hpp"
#include "engine/report/packed_covariance.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {
namespace {

constexpr int plain_format = 1;
constexpr int packed_format = 2;  // The same, but for its covariances.
constexpr std::size_t most_plain_parameters = 500;
constexpr std::array covariances{std::pair("covariance", &Results::covariance),
                                 std::pair("robust_covariance", &Results::robust_covariance)};
constexpr std::array status_names{"estimated", "fixed",         "at bound",  "not identified",
                                  "infinite",  "not converged", "calibrated"};

/// The first files of format 1 have neither the number of starts nor the shares.
void complete_first_files(Results& results) {
  if (!results.optima.empty()) results.starts = 0;
  for (const Results::Optimum& optimum : results.optima) results.starts += optimum.starts;
  for (Results::Alternative& alternative : results.alternatives)
    alternative.share = static_cast<double>(alternative.chosen) / static_cast<double>(results.observations);
}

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
    visit("table_files", s.table_files, may_be_absent);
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
    visit("share", a.share, may_be_absent);
  }
};

template <>
struct Fields<Results::Outcome> {
  static void list(auto& visit, auto& o) {
    visit("name", o.name);
    visit("family", o.family);
    visit("observations", o.observations);
    visit("levels", o.levels);
    visit("depth", o.depth);
  }
};

template <>
struct Fields<Results::Family> {
  static void list(auto& visit, auto& f) {
    visit("name", f.name);
    visit("levels", f.levels);
  }
};

template <>
struct Fields<Results::Labels> {
  static void list(auto& visit, auto& l) {
    visit("column", l.column);
    visit("labels", l.labels);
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
    visit("estimates_error", s.estimates_error, may_be_absent);
    visit("errors_error", s.errors_error, may_be_absent);
    visit("is_chosen", s.is_chosen, may_be_absent);
  }
};

template <>
struct Fields<Results::Bootstrap> {
  static void list(auto& visit, auto& b) {
    visit("replicates", b.replicates);
    visit("failed", b.failed);
    visit("unit", b.unit);
    visit("seconds", b.seconds);
  }
};

template <>
struct Fields<Results::Class::Mean> {
  static void list(auto& visit, auto& m) {
    visit("column", m.column);
    visit("mean", m.value);
  }
};

template <>
struct Fields<Results::Class> {
  static void list(auto& visit, auto& c) {
    visit("share", c.share);
    visit("std_err", c.std_err);
    visit("robust_std_err", c.robust_std_err);
    visit("profile", c.profile);
  }
};

template <>
struct Fields<Results::ClassCount> {
  static void list(auto& visit, auto& c) {
    visit("count", c.count);
    visit("log_likelihood", c.log_likelihood);
    visit("degrees_of_freedom", c.degrees_of_freedom);
    visit("bic", c.bic);
    visit("converged", c.converged);
  }
};

template <>
struct Fields<Results::Taste> {
  static void list(auto& visit, auto& t) {
    visit("name", t.name);
    visit("mean", t.mean);
    visit("sd", t.deviation);
    visit("probabilities", std::vector(t.probabilities.begin(), t.probabilities.end()));
    visit("quantiles", t.quantiles);
  }
};

template <>
struct Fields<Results::Target> {
  static void list(auto& visit, auto& t) {
    visit("alternative", t.alternative);
    visit("share", t.share);
    visit("before", t.before);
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
    visit("format", int{plain_format});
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
    visit("depth", r.depth, may_be_absent);
    visit("outcomes", r.outcomes, may_be_absent);
    visit("families", r.families, may_be_absent);
    visit("labels", r.labels, may_be_absent);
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
    visit("bootstrap", r.bootstrap, may_be_absent);
    visit("classes", r.classes, may_be_absent);
    visit("class_counts", r.class_counts, may_be_absent);
    visit("tastes", r.tastes, may_be_absent);
    visit("calibrated", !r.calibration.empty());
    visit("calibration", r.calibration, may_be_absent);
    visit("starts", r.starts, may_be_absent);
    visit("optima", r.optima);
    visit("iterations", r.iterations);
    visit("epochs", r.epochs);
    visit("passes", r.passes);
    visit("seconds", r.seconds);
    visit("threads", r.threads);
    visit("options", r.options);
    visit("model", r.model);
    visit("trace", r.trace);
  }
};

}  // namespace logsum::report

namespace logsum {

const char* version() { return LOGSUM_VERSION; }

/// A path need not be UTF-8, as JSON must be. It is then given as bytes too.
std::string to_json(const Results& results) {
  report::Json json = report::encode(results);
  const bool is_packed = results.covariance.size() > report::most_plain_parameters;
  if (is_packed) json["format"] = report::packed_format;
  for (const auto& [key, member] : report::covariances)
    json[key] = is_packed ? report::Json(report::pack(results.*member)) : report::encode(results.*member);
  const std::string& path = results.model.data_file;
  if (!decode_utf8(path)) json["model"]["data_file_bytes"] = std::vector<unsigned char>(path.begin(), path.end());
  return report::dump(json);
}

Results parse_results(std::string_view text, const std::string& source) {
  Results results;
  try {
    const auto json = report::Json::parse(text);
    const int format = json.at("format");
    if (format != report::plain_format && format != report::packed_format) {
      refuse("{} is in format {}, and this logsum reads up to format {}. Upgrade logsum.", source, format,
             report::packed_format);
    }
    report::decode(json, results);
    for (const auto& [key, member] : report::covariances) {
      if (format == report::packed_format) results.*member = report::unpack(json.at(key), results.parameters.size());
      if (format == report::plain_format) report::decode(json.at(key), results.*member);
    }
    if (!json.contains("starts")) report::complete_first_files(results);
    if (const auto bytes = json["model"].value("data_file_bytes", std::vector<unsigned char>()); !bytes.empty())
      results.model.data_file.assign(bytes.begin(), bytes.end());
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    refuse("{} is not a results file, as `logsum estimate --json` writes: {}.", source, quote(error.what()));
  }
  if (const std::string damage = find_damage(results); !damage.empty())
    refuse("{} is damaged: {}. Estimate the model again.", source, damage);
  return results;
}

Results load_results(const std::filesystem::path& file) {
  return parse_results(read_text(file, "results file"), file.string());
}

}  // namespace logsum
