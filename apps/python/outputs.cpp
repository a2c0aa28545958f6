// What the engine hands back: results, predictions and comparisons, and their reports.
#include "apps/python/binding.hpp"

#include <map>
#include "engine/report/estimates.hpp"

namespace logsum::python {
namespace {

void bind_estimate(py::module_& module) {
  py::class_<Estimate>(module, "Estimate")
      .def_readonly("name", &Estimate::name)
      .def_readonly("value", &Estimate::value)
      .def_readonly("std_err", &Estimate::std_err)
      .def_readonly("robust_std_err", &Estimate::robust_std_err)
      .def_readonly("simulation_error", &Estimate::simulation_error)
      .def_readonly("bootstrap_std_err", &Estimate::bootstrap_std_err)
      .def_readonly("bootstrap_low", &Estimate::bootstrap_low)
      .def_readonly("bootstrap_high", &Estimate::bootstrap_high)
      .def_property_readonly("t", &Estimate::t)
      .def_property_readonly("p", &Estimate::p)
      .def_property_readonly("low", &Estimate::low)
      .def_property_readonly("high", &Estimate::high)
      .def_property_readonly("status", [](const Estimate& estimate) { return report::status_name(estimate.status); });
}

void bind_iteration(py::module_& module) {
  using optimize::Iteration;
  py::class_<Iteration>(module, "Iteration", "The optimiser's state, as `on_progress` is told it.")
      .def_readonly("number", &Iteration::number)
      .def_readonly("epochs", &Iteration::epochs)
      .def_readonly("passes", &Iteration::passes)
      .def_readonly("seconds", &Iteration::seconds)
      .def_readonly("share", &Iteration::share)
      .def_readonly("loss", &Iteration::loss);
}

std::map<std::string, double> seconds_of(const Results& results) {
  const Results::Seconds& seconds = results.seconds;
  return {{"read", seconds.read},           {"estimate", seconds.estimate},     {"prepare", seconds.prepare},
          {"minibatch", seconds.minibatch}, {"full_batch", seconds.full_batch}, {"errors", seconds.errors}};
}

void bind_mixture(py::module_& module) {
  const auto profile_of = [](const Results::Class& own) {
    std::vector<std::pair<std::string, double>> means;
    means.reserve(own.profile.size());
    for (const auto& [column, value] : own.profile) means.emplace_back(column, value);
    return means;
  };
  py::class_<Results::Class>(module, "Class")
      .def_readonly("share", &Results::Class::share)
      .def_readonly("std_err", &Results::Class::std_err)
      .def_readonly("robust_std_err", &Results::Class::robust_std_err)
      .def_property_readonly("profile", profile_of);
  py::class_<Results::ClassCount>(module, "ClassCount")
      .def_readonly("count", &Results::ClassCount::count)
      .def_readonly("log_likelihood", &Results::ClassCount::log_likelihood)
      .def_readonly("degrees_of_freedom", &Results::ClassCount::degrees_of_freedom)
      .def_readonly("bic", &Results::ClassCount::bic)
      .def_readonly("converged", &Results::ClassCount::converged);
  py::class_<Results::Taste>(module, "Taste")
      .def_readonly("name", &Results::Taste::name)
      .def_readonly("mean", &Results::Taste::mean)
      .def_readonly("deviation", &Results::Taste::deviation);
}

std::map<std::string, double> simulation_of(const Results& results) {
  const Results::Simulation& own = results.simulation;
  return {{"draws", own.draws},
          {"error", own.error},
          {"estimates_error", own.estimates_error},
          {"errors_error", own.errors_error}};
}

std::map<std::string, std::size_t> bootstrap_of(const Results& results) {
  return {{"replicates", results.bootstrap.replicates}, {"failed", results.bootstrap.failed}};
}

void bind_results(py::module_& module) {
  bind_mixture(module);
  py::class_<Results::Outcome>(module, "OutcomeSummary")
      .def_readonly("name", &Results::Outcome::name)
      .def_readonly("family", &Results::Outcome::family)
      .def_readonly("observations", &Results::Outcome::observations);
  py::class_<Results::Optimum>(module, "Optimum")
      .def_readonly("log_likelihood", &Results::Optimum::log_likelihood)
      .def_readonly("starts", &Results::Optimum::starts)
      .def_readonly("converged", &Results::Optimum::converged);
  py::class_<Results>(module, "Results")
      .def_readonly("converged", &Results::converged)
      .def_readonly("problems", &Results::problems)
      .def_readonly("notes", &Results::notes)
      .def_readonly("family", &Results::family)
      .def_readonly("observations", &Results::observations)
      .def_readonly("people", &Results::people)
      .def_readonly("log_likelihood", &Results::log_likelihood)
      .def_readonly("null_log_likelihood", &Results::null_log_likelihood)
      .def_readonly("constants_log_likelihood", &Results::constants_log_likelihood)
      .def_readonly("degrees_of_freedom", &Results::degrees_of_freedom)
      .def_readonly("parameters", &Results::parameters)
      .def_readonly("derived", &Results::derived)
      .def_readonly("covariance", &Results::covariance)
      .def_readonly("robust_covariance", &Results::robust_covariance)
      .def_readonly("outcomes", &Results::outcomes)
      .def_readonly("classes", &Results::classes)
      .def_readonly("class_counts", &Results::class_counts)
      .def_readonly("tastes", &Results::tastes)
      .def_property_readonly("simulation", &simulation_of)
      .def_property_readonly("bootstrap", &bootstrap_of)
      .def_readonly("starts", &Results::starts)
      .def_readonly("optima", &Results::optima)
      .def_readonly("iterations", &Results::iterations)
      .def_readonly("epochs", &Results::epochs)
      .def_readonly("passes", &Results::passes)
      .def_property_readonly("rho_squared", &Results::rho_squared)
      .def_property_readonly("adjusted_rho_squared", &Results::adjusted_rho_squared)
      .def_property_readonly("aic", &Results::aic)
      .def_property_readonly("bic", &Results::bic)
      .def_property_readonly("seconds", &seconds_of)
      .def_property_readonly("name", [](const Results& results) { return results.model.name; })
      .def_property_readonly("input_files", [](const Results& results) { return files_of(results.model); })
      .def("to_text", py::overload_cast<const Results&>(&to_text))
      .def("to_html", py::overload_cast<const Results&>(&to_html))
      .def("to_json", py::overload_cast<const Results&>(&to_json))
      .def_property_readonly("calibrated", [](const Results& results) { return !results.calibration.empty(); })
      .def("to_table",
           py::overload_cast<const Results&, const std::filesystem::path&, std::optional<std::size_t>>(&to_table))
      .def(py::pickle([](const Results& results) { return to_json(results); },
                      [](const std::string& text) { return parse_results(text); }));
  module.def("load_results", &load_results);
  module.def("write_file", &write_file);
}

void bind_prediction(py::module_& module) {
  py::class_<Prediction::Outcome>(module, "Outcome")
      .def_readonly("shares", &Prediction::Outcome::shares)
      .def_readonly("participation", &Prediction::Outcome::participation)
      .def_readonly("totals", &Prediction::Outcome::totals)
      .def_readonly("logsum", &Prediction::Outcome::logsum);
  py::class_<Prediction::Elasticity>(module, "Elasticity")
      .def_readonly("column", &Prediction::Elasticity::column)
      .def_readonly("shares", &Prediction::Elasticity::shares);
  py::class_<PredictedPart>(module, "PredictedPart")
      .def_readonly("name", &PredictedPart::name)
      .def_readonly("observations", &PredictedPart::observations)
      .def_readonly("total_weight", &PredictedPart::total_weight)
      .def_readonly("outcome", &PredictedPart::outcome)
      .def_readonly("base", &PredictedPart::base)
      .def_readonly("change", &PredictedPart::change)
      .def_readonly("elasticities", &PredictedPart::elasticities)
      .def_readonly("effects", &PredictedPart::effects)
      .def_readonly("surplus", &PredictedPart::surplus)
      .def_readonly("segments", &PredictedPart::segments)
      .def_readonly("level", &PredictedPart::level)
      .def_readonly("observed", &PredictedPart::observed);
  py::class_<Prediction, PredictedPart>(module, "Prediction")
      .def_readonly("notes", &Prediction::notes)
      .def_readonly("outcomes", &Prediction::outcomes)
      .def_readonly("log_likelihood", &Prediction::log_likelihood)
      .def_readonly("null_log_likelihood", &Prediction::null_log_likelihood)
      .def_readonly("rows", &Prediction::rows)
      .def_readonly("people", &Prediction::people)
      .def_readonly("trips", &Prediction::trips)
      .def_readonly("origins", &Prediction::origins)
      .def("to_html", py::overload_cast<const Prediction&>(&to_html))
      .def("to_text", py::overload_cast<const Prediction&>(&to_text));
}

void bind_comparison(py::module_& module) {
  using Test = Comparison::Test;
  py::class_<Test>(module, "Test")
      .def_readonly("restricted", &Test::restricted)
      .def_readonly("unrestricted", &Test::unrestricted)
      .def_readonly("statistic", &Test::statistic)
      .def_readonly("degrees_of_freedom", &Test::degrees_of_freedom)
      .def_readonly("p", &Test::p)
      .def_readonly("withheld", &Test::withheld)
      .def_readonly("caution", &Test::caution);
  using NonNestedTest = Comparison::NonNestedTest;
  py::class_<NonNestedTest>(module, "NonNestedTest")
      .def_readonly("preferred", &NonNestedTest::preferred)
      .def_readonly("other", &NonNestedTest::other)
      .def_readonly("difference", &NonNestedTest::difference)
      .def_readonly("p", &NonNestedTest::p);
  py::class_<Comparison>(module, "Comparison")
      .def_readonly("names", &Comparison::names)
      .def_readonly("models", &Comparison::models)
      .def_readonly("tests", &Comparison::tests)
      .def_readonly("non_nested_tests", &Comparison::non_nested_tests)
      .def_readonly("same_observations", &Comparison::same_observations)
      .def("to_table",
           py::overload_cast<const Comparison&, const std::filesystem::path&, std::optional<std::size_t>>(&to_table))
      .def("to_text", py::overload_cast<const Comparison&>(&to_text));
}

}  // namespace

void bind_outputs(py::module_& module) {
  bind_estimate(module);
  bind_iteration(module);
  bind_results(module);
  bind_prediction(module);
  bind_comparison(module);
}

}  // namespace logsum::python
