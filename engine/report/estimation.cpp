// What the report of an estimation says.
#include <algorithm>

#include "engine/report/estimates.hpp"
#include "engine/report/mixture.hpp"
#include "engine/report/plot.hpp"
#include "engine/report/record.hpp"
#include "engine/report/report.hpp"
#include "engine/report/validation.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace report {

std::string remark(const Estimate& estimate) {
  if (estimate.status != Estimate::Status::estimated) return status_name(estimate.status);
  return estimate.tested_against == 0 ? "" : fmt::format("t against {:g}", estimate.tested_against);
}

Grid estimates_grid(std::string what, std::span<const Estimate> estimates, std::optional<int> digits) {
  Grid grid{{std::move(what), "Estimate", "Std err", "Robust err", "t", "p", ""}, {}, true};
  for (const Estimate& e : estimates) {
    // Where the optimiser happened to leave such a parameter means nothing.
    const std::string value = e.status == Estimate::Status::not_identified ? ""
                              : e.status == Estimate::Status::infinite     ? (e.value < 0 ? "-inf" : "inf")
                                                                           : significant(e.value, digits.value_or(5));
    grid.rows.push_back({e.name, value, significant(e.std_err, digits.value_or(4)),
                         significant(e.robust_std_err, digits.value_or(4)), fixed(e.t(), 2), p_value(e.p()),
                         remark(e)});
  }
  return grid;
}

namespace {

void add_verdict(const Results& results, Document& document) {
  std::string sample = fmt::format("{} {} on {} observations", results.family.find_first_of("aeiou") == 0 ? "An" : "A",
                                   results.family, grouped(results.observations));
  if (results.sample_size != static_cast<double>(results.observations))
    sample += fmt::format(" that count as {:.10g}", results.sample_size);
  if (results.people > 0) sample += fmt::format(" of {} people", grouped(results.people));
  if (results.clusters != results.people) sample += fmt::format(" in {} clusters", grouped(results.clusters));
  if (results.has_sampling_weights) sample += ", weighted";
  if (!results.classes.empty())
    sample += fmt::format(", with {} class{}", results.classes.size(), results.classes.size() == 1 ? "" : "es");
  if (results.simulation.draws > 0)
    sample += fmt::format(", with {} {}", grouped(results.simulation.draws),
                          results.simulation.is_chosen ? "nodes a person" : "draws");
  document.add(Paragraph{sample + (results.converged ? ". Converged." : ".")});
  if (results.converged) return;
  const auto is_unidentified = [](const Estimate& e) {
    return e.status == Estimate::Status::not_identified || e.status == Estimate::Status::infinite;
  };
  const bool has_errors = std::ranges::any_of(results.parameters, is_unidentified);
  document.add(Paragraph{has_errors ? "NOT IDENTIFIED: only the parameters with a standard error can be used."
                                    : "NOT CONVERGED: these values are not estimates.",
                         true});
  for (const std::string& problem : results.problems) document.add(Paragraph{problem, true});
}

void add_counts(std::vector<std::string> header, const std::vector<Results::Alternative>& counts, Document& document) {
  Grid grid{std::move(header), {}};
  for (const auto& [name, available, chosen, share] : counts)
    grid.rows.push_back({name, grouped(available), grouped(chosen), percent(share)});
  if (!grid.rows.empty()) document.add(std::move(grid));
}

void add_fit(const Results& results, Document& document) {
  add_counts({"Alternative", "Available", results.depth > 0 ? "First" : "Chosen", "Share"}, results.alternatives,
             document);
  Grid outcomes{{"Outcome", "Observations", "Family"}, {}, true};
  for (const Results::Outcome& outcome : results.outcomes)
    outcomes.rows.push_back({outcome.name, grouped(outcome.observations), outcome.family});
  if (!outcomes.rows.empty()) document.add(std::move(outcomes));
  for (const Results::Outcome& outcome : results.outcomes)
    add_counts({outcome.name, "Possible", "Observed", "Share"}, outcome.levels, document);
  Grid fit{{},
           {{"Null log likelihood", fixed(results.null_log_likelihood, 4)},
            {"With constants only", fixed(results.constants_log_likelihood, 4)},
            {"Final log likelihood", fixed(results.log_likelihood, 4)},
            {"Its simulation error", fixed(results.simulation.error, 4)},
            {"Rho-squared", fixed(results.rho_squared(), 4)},
            {"Adjusted rho-squared", fixed(results.adjusted_rho_squared(), 4)},
            {"AIC", fixed(results.aic(), 2)},
            {"BIC", fixed(results.bic(), 2)}}};
  std::erase_if(fit.rows, [](const auto& row) { return row[1].empty(); });
  document.add(std::move(fit));
}

void add_estimates(const Results& results, Document& document) {
  document.add(estimates_grid("Parameter", results.parameters));
  if (!results.derived.empty()) document.add(estimates_grid("Derived", results.derived));
  std::vector<Estimate> scales;
  for (const Results::Nest& nest : results.nests) {
    scales.emplace_back(nest.lambda).name = nest.name + ": lambda";
    scales.emplace_back(nest.mu).name = nest.name + ": mu = 1 / lambda";
  }
  if (!scales.empty()) document.add(estimates_grid("Nest", scales));
  add_mixture(results, document);
  add_bootstrap(results, document);
  for (const std::string& note : results.notes) document.add(Paragraph{"Note: " + note});
}

void add_effort(const Results& results, Document& document) {
  Grid optima{{"Optimum", "Log likelihood", "Starts", ""}, {}, true};
  for (const Results::Optimum& optimum : results.optima) {
    optima.rows.push_back({std::to_string(optima.rows.size() + 1), fixed(optimum.log_likelihood, 4),
                           grouped(optimum.starts), optimum.converged ? "" : "not converged"});
  }
  if (!optima.rows.empty()) {
    document.add(Paragraph{fmt::format("The best log likelihood was reached from {} of {} starts.",
                                       grouped(results.optima[0].starts), grouped(results.starts))});
  }
  optima.rows.resize(std::min<std::size_t>(optima.rows.size(), 10));
  if (optima.rows.size() > 1) document.add(std::move(optima));
  document.add(
      Paragraph{fmt::format("{}t and p use the robust errors. Stopped: {}, after {} iterations, {:.2f} epochs and "
                            "{:.2f} passes of {} with batch {}. "
                            "Read in {} and estimated in {} on {} thread{}.",
                            results.converged ? "" : "THE RUN FAILED; see the top of this report. ", results.stop,
                            grouped(results.iterations), results.epochs, results.passes, results.options.method,
                            results.options.batch, duration(results.seconds.read), duration(results.seconds.estimate),
                            results.threads, results.threads == 1 ? "" : "s")});
}

void add_coefficient_plot(const Results& results, Document& document) {
  constexpr std::size_t most_rows = 200;
  Plot plot{"Estimates with 95 % intervals, each on its own scale",
            {"from the value that t is against, as a share of the interval's far end"},
            {},
            {{.style = Series::Style::dots}}};
  for (const Estimate& e : results.parameters) {
    if (std::isnan(e.robust_std_err) || plot.y.categories.size() == most_rows) continue;
    const double reach = std::abs(e.t()) + Estimate::z95;
    plot.series[0].points.push_back({e.t() / reach, static_cast<double>(plot.y.categories.size()),
                                     (e.t() - Estimate::z95) / reach, (e.t() + Estimate::z95) / reach});
    plot.y.categories.push_back(fmt::format("{} = {}", e.name, significant(e.value, 3)));
  }
  if (plot.y.categories.empty()) return;
  plot.series.push_back({.points = {{0, -0.5}, {0, static_cast<double>(plot.y.categories.size()) - 0.5}},
                         .colour = 6,
                         .is_dashed = true});
  document.add(Figures{{as_svg(plot)}});
}

void add_correlations(const Results& results, Document& document) {
  constexpr std::size_t most_pairs = 30;
  const Covariance& covariance = results.robust_covariance;
  if (covariance.empty()) return;
  std::vector<std::pair<double, std::string>> pairs;
  for (std::size_t j = 0; j < covariance.size(); ++j) {
    for (std::size_t i = 0; i < j; ++i) {
      const double correlation = covariance[i][j] / std::sqrt(covariance[i][i] * covariance[j][j]);
      if (std::abs(correlation) >= 0.9)
        pairs.emplace_back(correlation, results.parameters[i].name + " and " + results.parameters[j].name);
    }
  }
  std::ranges::stable_sort(pairs, std::greater<>(), [](const auto& pair) { return std::abs(pair.first); });
  document.add(Heading{"Highly correlated pairs"});
  document.add(Paragraph{fmt::format("Pairs of estimates with a robust correlation of 0.9 or more in size: {}.",
                                     pairs.empty() ? "none" : grouped(pairs.size()))});
  Grid grid{{"Pair", "Correlation"}, {}};
  for (const auto& [correlation, names] : std::span(pairs).first(std::min(most_pairs, pairs.size())))
    grid.rows.push_back({names, fixed(correlation, 3)});
  if (!pairs.empty()) document.add(std::move(grid));
}

void add_trace(const Results& results, Document& document) {
  Plot fit{"Log likelihood on each batch, scaled to all rows",
           {"iteration"},
           {"log likelihood"},
           {{.style = Series::Style::line_and_dots}}};
  Plot size{"Batch size", {"iteration"}, {"observations", true}, {{.style = Series::Style::steps, .colour = 1}}};
  for (const optimize::Iteration& iteration : results.trace) {
    fit.series[0].points.push_back({static_cast<double>(iteration.number), -iteration.loss});
    size.series[0].points.push_back(
        {static_cast<double>(iteration.number), iteration.share * static_cast<double>(results.observations)});
  }
  document.add(Figures{{as_svg(fit), as_svg(size)}});
}

}  // namespace
}  // namespace report

std::string to_text(const Results& results) {
  if (!results.calibration.empty()) return as_text(report::describe_calibration(results));
  report::Document document{results.model.name, {}};
  report::add_verdict(results, document);
  report::add_fit(results, document);
  report::add_estimates(results, document);
  report::add_effort(results, document);
  return as_text(document);
}

std::string to_html(const Results& results) {
  if (!results.calibration.empty()) return as_html(report::describe_calibration(results));
  report::Document document{results.model.name, {}};
  report::add_verdict(results, document);
  document.add(report::Heading{"Fit"});
  report::add_fit(results, document);
  document.add(report::Heading{"Estimates"});
  report::add_coefficient_plot(results, document);
  report::add_estimates(results, document);
  report::add_correlations(results, document);
  document.add(report::Heading{"Convergence"});
  report::add_effort(results, document);
  report::add_trace(results, document);
  report::add_record(results, document);
  return as_html(document);
}

}  // namespace logsum
