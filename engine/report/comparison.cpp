// What the report of a comparison says.
#include <algorithm>

#include "engine/report/estimates.hpp"
#include "engine/report/json.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using report::fixed;
using report::Grid;
using report::Json;
using report::Paragraph;

constexpr const char* assumption =
    "A likelihood-ratio test assumes that the smaller model is a restriction of the larger.";

Grid side_by_side(const Comparison& comparison) {
  Grid grid{{"Estimate (robust t)"}, {}};
  grid.header.insert(grid.header.end(), comparison.names.begin(), comparison.names.end());
  std::map<std::string, std::size_t> positions;
  for (std::size_t column = 1; const Results& model : comparison.models) {
    for (const Estimate& e : model.parameters) {
      const auto [entry, is_new] = positions.emplace(e.name, grid.rows.size());
      if (is_new) grid.rows.emplace_back(grid.header.size())[0] = e.name;
      const std::string against = e.tested_against == 0 ? "" : fmt::format(" against {:g}", e.tested_against);
      grid.rows[entry->second][column] =
          fmt::format("{} ({})", report::has_value(e) ? report::significant(e.value, 4) : "",
                      std::isnan(e.t()) ? report::remark(e) : fixed(e.t(), 1) + against);
    }
    ++column;
  }
  return grid;
}

void add_non_nested_tests(const Comparison& comparison, report::Document& document) {
  Grid grid{{"Ben-Akiva and Swait's test", "Gain in adjusted rho-squared", "p at most"}, {}};
  for (const Comparison::NonNestedTest& test : comparison.non_nested_tests) {
    grid.rows.push_back({comparison.names[test.preferred] + " over " + comparison.names[test.other],
                         fixed(test.difference, 6), report::p_value(test.p)});
  }
  document.add(std::move(grid));
  document.add(Paragraph{
      "This test is for models that are not nested. p bounds the chance of such a gain if the second model is true."});
}

}  // namespace

std::string to_text(const Comparison& comparison) {
  report::Document document{"Comparison", {}};
  Grid fit{{"Model", "Observations", "Parameters", "Log likelihood", "AIC", "BIC", ""}, {}, true};
  for (std::size_t index = 0; const Results& model : comparison.models) {
    fit.rows.push_back({comparison.names[index++], grouped(model.observations), grouped(model.degrees_of_freedom),
                        fixed(model.log_likelihood, 4), fixed(model.aic(), 2), fixed(model.bic(), 2),
                        model.converged ? "" : "FAILED"});
  }
  document.add(std::move(fit));
  if (!comparison.same_observations)
    document.add(Paragraph{
        "The models use different observations, so their log likelihoods, AIC and BIC cannot be compared.", true});
  document.add(side_by_side(comparison));
  Grid tests{{"Likelihood-ratio test", "Statistic", "df", "p", ""}, {}, true};
  for (const Comparison::Test& test : comparison.tests) {
    const bool is_given = test.withheld.empty();
    tests.rows.push_back({comparison.names[test.restricted] + " within " + comparison.names[test.unrestricted],
                          fixed(test.statistic, 2), is_given ? grouped(test.degrees_of_freedom) : "",
                          report::p_value(test.p), is_given ? test.caution : "withheld: " + test.withheld});
  }
  document.add(std::move(tests));
  document.add(Paragraph{assumption});
  if (!comparison.non_nested_tests.empty()) add_non_nested_tests(comparison, document);
  return as_text(document);
}

std::string to_json(const Comparison& comparison) {
  Json json{{"models", Json::array()},
            {"same_observations", comparison.same_observations},
            {"tests", Json::array()},
            {"assumption", assumption},
            {"non_nested_tests", Json::array()}};
  for (std::size_t index = 0; const Results& model : comparison.models) {
    json["models"].push_back({{"name", comparison.names[index++]},
                              {"converged", model.converged},
                              {"observations", model.observations},
                              {"degrees_of_freedom", model.degrees_of_freedom},
                              {"log_likelihood", model.log_likelihood},
                              {"aic", model.aic()},
                              {"bic", model.bic()}});
  }
  for (const Comparison::Test& test : comparison.tests) {
    json["tests"].push_back({{"restricted", comparison.names[test.restricted]},
                             {"unrestricted", comparison.names[test.unrestricted]},
                             {"statistic", test.statistic},
                             {"degrees_of_freedom", test.degrees_of_freedom},
                             {"p", test.p},
                             {"withheld", test.withheld},
                             {"caution", test.caution}});
  }
  for (const Comparison::NonNestedTest& test : comparison.non_nested_tests) {
    json["non_nested_tests"].push_back({{"preferred", comparison.names[test.preferred]},
                                        {"other", comparison.names[test.other]},
                                        {"difference", test.difference},
                                        {"p", test.p}});
  }
  return report::dump(json);
}

}  // namespace logsum
