#include "engine/report/mixture.hpp"

#include <algorithm>

#include "engine/report/plot.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {
namespace {

void add_classes(const Results& results, Document& document) {
  if (results.classes.empty()) return;
  Grid grid{{"Class"}, {{"Share"}, {"Its robust error"}}};
  for (const Results::Class::Mean& mean : results.classes[0].profile) grid.rows.push_back({"Mean of " + mean.column});
  Plot plot{"Class shares with 95 % intervals", {"share"}, {}, {{.style = Series::Style::dots}}};
  for (const Results::Class& own : results.classes) {
    grid.header.push_back(std::to_string(grid.header.size()));
    grid.rows[0].push_back(percent(own.share));
    grid.rows[1].push_back(std::isnan(own.robust_std_err) ? "" : percent(own.robust_std_err));
    for (std::size_t row = 2; const Results::Class::Mean& mean : own.profile)
      grid.rows.at(row++).push_back(significant(mean.value, 3));
    const double reach = Estimate::z95 * own.robust_std_err;
    plot.series[0].points.push_back(
        {own.share, static_cast<double>(plot.y.categories.size()), own.share - reach, own.share + reach});
    plot.y.categories.push_back("class " + grid.header.back());
  }
  document.add(std::move(grid));
  document.add(Figures{{as_svg(plot)}});
}

void add_class_counts(const Results& results, Document& document) {
  Grid grid{{"Classes", "Log likelihood", "Parameters", "BIC", ""}, {}, true};
  for (const Results::ClassCount& own : results.class_counts) {
    const char* remark = !own.converged ? "failed" : own.count == results.classes.size() ? "kept" : "";
    grid.rows.push_back({std::to_string(own.count), fixed(own.log_likelihood, 4),
                         std::to_string(own.degrees_of_freedom), fixed(own.bic, 2), remark});
  }
  if (!grid.rows.empty()) document.add(std::move(grid));
}

void add_tastes(const Results& results, Document& document) {
  constexpr auto& probabilities = Results::Taste::probabilities;
  Grid grid{{"Taste", "Mean", "Robust err", "Std dev", "Robust err", "10 %", "Median", "90 %"}, {}};
  Figures figures;
  for (const Results::Taste& taste : results.tastes) {
    const auto quantile = [&](double p) {
      return significant(taste.quantiles.at(std::ranges::find(probabilities, p) - probabilities.begin()), 3);
    };
    grid.rows.push_back({taste.name, significant(taste.mean.value, 4), significant(taste.mean.robust_std_err, 3),
                         significant(taste.deviation.value, 4), significant(taste.deviation.robust_std_err, 3),
                         quantile(0.1), quantile(0.5), quantile(0.9)});
    Plot plot{"Distribution of " + taste.name,
              {taste.name},
              {"share of people below"},
              {{.style = Series::Style::line_and_dots}}};
    for (std::size_t index = 0; index < probabilities.size(); ++index)
      plot.series[0].points.push_back({taste.quantiles.at(index), probabilities[index]});
    figures.svg.push_back(as_svg(plot));
  }
  if (grid.rows.empty()) return;
  document.add(std::move(grid));
  document.add(std::move(figures));
}

void add_accuracy(const Results::Simulation& simulation, Document& document) {
  if (std::isnan(simulation.estimates_error)) return;
  document.add(
      Paragraph{fmt::format("Simulation errors: {:.2g} in the log likelihood, at most {:.2g} standard errors in an "
                            "estimate, and at most {:.2g} % in a standard error.",
                            simulation.error, simulation.estimates_error, 100 * simulation.errors_error)});
}

}  // namespace

void add_mixture(const Results& results, Document& document) {
  add_classes(results, document);
  add_class_counts(results, document);
  add_tastes(results, document);
  add_accuracy(results.simulation, document);
}

}  // namespace logsum::report
