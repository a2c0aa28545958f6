// What the report of a study says. Its plots follow the figures of the WMA-ABS paper.
#include <algorithm>

#include "engine/report/document.hpp"
#include "engine/report/json.hpp"
#include "engine/report/plot.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace report {

template <>
struct Fields<Spread> {
  static void list(auto& visit, auto& s) {
    visit("mean", s.mean());
    visit("deviation", s.deviation());
    visit("values", s.values);
  }
};

template <>
struct Fields<Study::Runs> {
  static void list(auto& visit, auto& r) {
    visit("method", r.settings.method);
    visit("batch", r.batch);
    visit("settings", r.settings);
    visit("converged", r.converged);
    visit("epochs", r.epochs);
    visit("passes", r.passes);
    visit("seconds", r.seconds);
    visit("log_likelihood", r.log_likelihood);
  }
};

template <>
struct Fields<Study::Cell> {
  static void list(auto& visit, auto& c) {
    Fields<Study::Runs>::list(visit, c);
    visit("trace", c.trace);
    visit("full_log_likelihoods", c.full_log_likelihoods);
  }
};

template <>
struct Fields<Study::Sweep> {
  static void list(auto& visit, auto& s) {
    visit("method", s.method);
    visit("parameter", s.parameter);
    visit("values", s.values);
    visit("runs", s.runs);
  }
};

template <>
struct Fields<Study> {
  static void list(auto& visit, auto& s) {
    visit("model", s.model);
    visit("observations", s.observations);
    visit("parameters", s.parameters);
    visit("seeds", s.seeds);
    visit("threads", s.threads);
    visit("cells", s.cells);
    visit("sweeps", s.sweeps);
    visit("searches", s.searches);
  }
};

namespace {

using Style = Series::Style;

Grid runs_grid(std::vector<std::string> header) {
  header.insert(header.end(), {"Converged", "Epochs", "Passes", "Milliseconds"});
  return {std::move(header), {}};
}

void add_runs(Grid& grid, std::vector<std::string> row, const Study::Runs& runs) {
  const auto spread = [](const Spread& s, double scale) {
    return fmt::format("{:.2f} ± {:.2f}", scale * s.mean(), scale * s.deviation());
  };
  row.insert(row.end(), {fmt::format("{} of {}", runs.converged, runs.epochs.values.size()), spread(runs.epochs, 1),
                         spread(runs.passes, 1), spread(runs.seconds, 1000)});
  grid.rows.push_back(std::move(row));
}

std::vector<std::vector<const Study::Cell*>> by_method(const Study& study) {
  std::vector<std::vector<const Study::Cell*>> groups;
  for (const Study::Cell& cell : study.cells) {
    if (groups.empty() || groups.back()[0]->settings.method != cell.settings.method) groups.emplace_back();
    groups.back().push_back(&cell);
  }
  return groups;
}

Figures convergence(const Study& study) {
  double best = -HUGE_VAL;
  for (const Study::Cell& cell : study.cells) best = std::max(best, std::ranges::max(cell.log_likelihood.values));
  Figures figures;
  for (const auto& cells : by_method(study)) {
    Plot plot{cells[0]->settings.method, {"epochs"}, {"log likelihood short of the best", true}, {}};
    for (const Study::Cell* cell : cells) {
      Series series{fmt::format("{} ({:.3g})", cell->batch, cell->epochs.mean()), Style::line, {}, plot.series.size()};
      for (std::size_t index = 0; index < cell->trace.size(); ++index) {
        series.points.push_back({cell->trace[index].epochs, std::max(best - cell->full_log_likelihoods[index], 1e-7)});
      }
      plot.series.push_back(std::move(series));
    }
    figures.svg.push_back(as_svg(plot));
  }
  return figures;
}

Figures growth(const Study& study) {
  Figures figures;
  for (const auto& cells : by_method(study)) {
    Plot improvement{
        cells[0]->settings.method + ": improvement of the moving average", {"iteration"}, {"improvement, %"}, {}};
    Plot size{cells[0]->settings.method + ": batch size", {"iteration"}, {"observations", true}, {}};
    for (std::size_t colour = 0; colour < cells.size(); ++colour) {
      const Study::Cell& cell = *cells[colour];
      if (cell.settings.batch != "wma-abs" && cell.settings.batch != "auto") continue;
      Series improvements{cell.batch, Style::line_and_dots, {}, colour};
      Series sizes{cell.batch, Style::steps, {}, colour};
      for (const optimize::Iteration& iteration : cell.trace) {
        improvements.points.push_back({static_cast<double>(iteration.number), 100 * iteration.improvement});
        sizes.points.push_back(
            {static_cast<double>(iteration.number), iteration.share * static_cast<double>(study.observations)});
        if (iteration.share == 1) break;
      }
      const double threshold = 100 * cell.settings.wma_abs.threshold;
      if (cell.settings.batch == "wma-abs") {
        improvement.series.push_back({improvement.series.empty() ? "threshold" : "",
                                      Style::line,
                                      {{0, threshold}, {sizes.points.back().x, threshold}},
                                      6,
                                      true});
        improvement.series.push_back(std::move(improvements));
      }
      size.series.push_back(std::move(sizes));
    }
    for (const Plot* plot : {&improvement, &size}) {
      if (!plot->series.empty()) figures.svg.push_back(as_svg(*plot));
    }
  }
  return figures;
}

/// A dashed line at the epochs that the method takes on the full batch.
void add_full_batch(const Study& study, const std::string& method, double from, double to, Plot& plot) {
  for (const Study::Cell& cell : study.cells) {
    if (cell.settings.method != method || cell.batch != "full") continue;
    plot.series.push_back({"full batch", Style::line, {{from, cell.epochs.mean()}, {to, cell.epochs.mean()}}, 6, true});
  }
}

Figures epochs_over_runs(const Study& study) {
  Figures figures;
  for (const auto& cells : by_method(study)) {
    Plot plot{cells[0]->settings.method, {}, {"epochs"}, {}};
    for (const Study::Cell* cell : cells) {
      Series series{"", Style::dots, {}, plot.series.size()};
      const auto runs = static_cast<double>(cell->epochs.values.size());
      for (const double epochs : cell->epochs.values) {
        series.points.push_back({static_cast<double>(plot.series.size()) +
                                     0.5 * ((static_cast<double>(series.points.size()) + 0.5) / runs - 0.5),
                                 epochs});
      }
      plot.x.categories.push_back(cell->batch);
      plot.series.push_back(std::move(series));
    }
    add_full_batch(study, plot.title, -0.5, static_cast<double>(cells.size()) - 0.5, plot);
    figures.svg.push_back(as_svg(plot));
  }
  return figures;
}

void add_sweeps(const Study& study, Document& document) {
  if (study.sweeps.empty()) return;
  document.add(Heading{"One WMA-ABS parameter at a time"});
  Figures figures;
  Grid grid = runs_grid({"Method", "Parameter", "Value"});
  for (const Study::Sweep& sweep : study.sweeps) {
    Plot plot{sweep.method + ": " + sweep.parameter,
              {sweep.parameter, true},
              {"epochs"},
              {{"mean and one deviation", Style::line_and_dots, {}}}};
    for (std::size_t index = 0; index < sweep.values.size(); ++index) {
      const Spread& epochs = sweep.runs[index].epochs;
      plot.series[0].points.push_back(
          {sweep.values[index], epochs.mean(), epochs.mean() - epochs.deviation(), epochs.mean() + epochs.deviation()});
      add_runs(grid, {sweep.method, sweep.parameter, fmt::format("{:g}", sweep.values[index])}, sweep.runs[index]);
    }
    add_full_batch(study, sweep.method, sweep.values.front(), sweep.values.back(), plot);
    figures.svg.push_back(as_svg(plot));
  }
  document.add(std::move(figures));
  document.add(std::move(grid));
}

void add_searches(const Study& study, Document& document) {
  if (study.searches.empty()) return;
  document.add(Heading{"The best WMA-ABS parameters found"});
  Grid grid = runs_grid({"Method", "Window", "Threshold", "Count", "Factor"});
  for (const Study::Runs& runs : study.searches) {
    const optimize::WmaAbs& best = runs.settings.wma_abs;
    add_runs(grid,
             {runs.settings.method, grouped(best.window), significant(best.threshold, 2), grouped(best.count),
              fixed(best.factor, 1)},
             runs);
  }
  document.add(std::move(grid));
}

Document document_of(const Study& study, bool with_plots) {
  Document document{"Study of " + study.model, {}};
  document.add(Paragraph{
      fmt::format("{} observations and {} parameters, on {} thread(s). Means and standard deviations over {} seeds. "
                  "Epochs count the "
                  "batch of each iteration, passes count every evaluation, and the time is the optimiser's alone.",
                  grouped(study.observations), grouped(study.parameters), study.threads, study.seeds)});
  Grid grid = runs_grid({"Method", "Batch"});
  for (const Study::Cell& cell : study.cells) add_runs(grid, {cell.settings.method, cell.batch}, cell);
  document.add(std::move(grid));
  if (with_plots) {
    document.add(Heading{"Convergence on the first seed, with mean epochs in brackets"});
    document.add(convergence(study));
    document.add(Heading{"Batch growth on the first seed"});
    document.add(growth(study));
    document.add(Heading{"Epochs of each run"});
    document.add(epochs_over_runs(study));
  }
  add_sweeps(study, document);
  add_searches(study, document);
  return document;
}

}  // namespace
}  // namespace report

std::string to_text(const Study& study) { return as_text(report::document_of(study, false)); }
std::string to_html(const Study& study) { return as_html(report::document_of(study, true)); }
std::string to_json(const Study& study) { return report::dump(report::encode(study)); }

}  // namespace logsum
