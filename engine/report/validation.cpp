// What the reports of a bootstrap, a cross-validation and a Wald test say.
#include "engine/report/validation.hpp"

#include "engine/report/estimates.hpp"
#include "engine/report/json.hpp"
#include "engine/support/text.hpp"
#include "engine/validate.hpp"
#include "engine/wald.hpp"

namespace logsum::report {

template <>
struct Fields<Validation::Fold> {
  static void list(auto& visit, auto& f) {
    visit("clusters", f.clusters);
    visit("observations", f.observations);
    visit("log_likelihood", f.log_likelihood);
    visit("failure", f.failure);
  }
};

void add_bootstrap(const Results& results, Document& document) {
  const Results::Bootstrap& bootstrap = results.bootstrap;
  if (bootstrap.replicates == 0) return;
  document.add(Paragraph{fmt::format("The bootstrap resampled the {} {} times in {}, and {} of those fits failed.",
                                     bootstrap.unit, grouped(bootstrap.replicates), duration(bootstrap.seconds),
                                     bootstrap.failed == 0 ? "none" : grouped(bootstrap.failed))});
  Grid grid{{"Bootstrap", "Estimate", "Robust err", "Bootstrap err", "2.5 %", "97.5 %"}, {}};
  for (const std::vector<Estimate>* estimates : {&results.parameters, &results.derived}) {
    for (const Estimate& e : *estimates) {
      if (std::isnan(e.bootstrap_std_err)) continue;
      grid.rows.push_back({e.name, significant(e.value, 5), significant(e.robust_std_err, 4),
                           significant(e.bootstrap_std_err, 4), significant(e.bootstrap_low, 4),
                           significant(e.bootstrap_high, 4)});
    }
  }
  if (!grid.rows.empty()) document.add(std::move(grid));
}

}  // namespace logsum::report

namespace logsum {

using namespace report;

std::string to_text(const Validation& validation) {
  const Results& results = validation.results;
  Document document{"Cross-validation of " + results.model.name, {}};
  if (!results.converged) {
    document.add(Paragraph{"NOT VALIDATED: the model has no identified optimum on all the data.", true});
    for (const std::string& problem : results.problems) document.add(Paragraph{problem, true});
    return as_text(document);
  }
  document.add(Paragraph{fmt::format("The {} were dealt into {} folds. Each is predicted by the others' estimates.",
                                     validation.unit, grouped(validation.folds.size()))});
  Grid folds{{"Fold", "Observations", "Log likelihood", ""}, {}, true};
  for (const Validation::Fold& fold : validation.folds) {
    folds.rows.push_back({grouped(folds.rows.size() + 1), grouped(fold.observations), fixed(fold.log_likelihood, 2),
                          fold.failure.empty() ? "" : "FAILED: " + fold.failure});
  }
  document.add(std::move(folds));
  if (validation.failed > 0) {
    document.add(
        Paragraph{fmt::format("{} of the folds failed, so there is no total. Look for terms that rest on few {}.",
                              grouped(validation.failed), validation.unit),
                  true});
    return as_text(document);
  }
  const auto row = [&](const char* name, double log_likelihood) -> std::vector<std::string> {
    return {name, fixed(log_likelihood, 2), fixed(log_likelihood / results.sample_size, 5)};
  };
  document.add(Grid{{"", "Log likelihood", "Per observation"},
                    {row("Cross-validated", validation.log_likelihood), row("Fitted to all", results.log_likelihood)}});
  document.add(Paragraph{fmt::format("Estimated in {}, and the folds took {}.", duration(results.seconds.estimate),
                                     duration(validation.seconds))});
  return as_text(document);
}

std::string to_json(const Validation& validation) {
  const Results& results = validation.results;
  return dump(
      {{"model", results.model.name},
       {"converged", results.converged && validation.failed == 0},
       {"problems", results.problems},
       {"observations", results.observations},
       {"unit", validation.unit},
       {"log_likelihood", validation.log_likelihood},
       {"fitted_log_likelihood", results.log_likelihood},
       {"failed", validation.failed},
       {"folds", encode(validation.folds)},
       {"seconds",
        {{"read", results.seconds.read}, {"estimate", results.seconds.estimate}, {"folds", validation.seconds}}}});
}

std::string to_text(const WaldTest& test) {
  Document document{"Wald test", {}};
  Grid equations{{"Equation", "Left less right", "Robust err", "t", "p"}, {}};
  for (const Estimate& e : test.differences) {
    equations.rows.push_back(
        {e.name, significant(e.value, 5), significant(e.robust_std_err, 4), fixed(e.t(), 2), p_value(e.p())});
  }
  document.add(std::move(equations));
  document.add(Grid{{"", "Statistic", "df", "p"},
                    {{"Together", fixed(test.statistic, 2), grouped(test.degrees_of_freedom), p_value(test.p)}}});
  document.add(Paragraph{"The test uses the robust covariance. A small p speaks against the equations."});
  return as_text(document);
}

std::string to_json(const WaldTest& test) {
  return dump({{"statistic", test.statistic},
               {"degrees_of_freedom", test.degrees_of_freedom},
               {"p", test.p},
               {"differences", encode(test.differences)}});
}

}  // namespace logsum
