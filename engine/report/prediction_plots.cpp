#include "engine/report/plot.hpp"
#include "engine/report/prediction.hpp"

namespace logsum::report {
namespace {

constexpr std::size_t most_plotted_rows = 120;

/// A row for each share of the whole, and below it one for each segment.
class RowPlots {
 public:
  explicit RowPlots(const PredictedPart& part) : scale_(part.is_mean || !part.outcome.participation.empty() ? 1 : 100) {
    for (const std::size_t share : shares_shown(part)) {
      const std::string& name = part.outcome.shares[share].name;
      add_row(name, part, share);
      if (part.segments.size() * part.outcome.shares.size() > most_plotted_rows) continue;
      for (const PredictedPart& segment : part.segments) add_row(name + ": " + segment.level, segment, share);
    }
  }

  void add_to(Figures& figures) const {
    const bool is_share = scale_ != 1;
    Plot levels{is_share ? "Shares with 95 % intervals" : "Means", {is_share ? "%" : "mean"}, rows_, {predicted_}};
    for (const Series* other : {&base_, &observed_}) {
      if (!other->points.empty()) levels.series.push_back(*other);
    }
    figures.svg.push_back(as_svg(levels));
    if (change_.points.empty()) return;
    const Series zero{
        .points = {{0, -0.5}, {0, static_cast<double>(rows_.categories.size()) - 0.5}}, .colour = 6, .is_dashed = true};
    figures.svg.push_back(
        as_svg({"Changes from the base", {is_share ? "percentage points" : "change"}, rows_, {change_, zero}}));
  }

 private:
  void add_row(std::string name, const PredictedPart& part, std::size_t share) {
    const auto y = static_cast<double>(rows_.categories.size());
    const auto point = [&](const Estimate& e) {
      return Series::Point{scale_ * e.value, y, scale_ * e.low(), scale_ * e.high()};
    };
    rows_.categories.push_back(std::move(name));
    predicted_.points.push_back(point(part.outcome.shares[share]));
    if (part.base) base_.points.push_back({scale_ * part.base->shares[share].value, y});
    if (part.change) change_.points.push_back(point(part.change->shares[share]));
    if (!part.observed.empty()) observed_.points.push_back({scale_ * part.observed[share] / part.total_weight, y});
  }

  double scale_;
  Axis rows_;
  Series predicted_{"predicted", Series::Style::dots};
  Series base_{.name = "base", .style = Series::Style::dots, .colour = 4};
  Series observed_{.name = "observed", .style = Series::Style::dots, .colour = 1};
  Series change_{.style = Series::Style::dots, .colour = 2};
};

Plot plot_fit(const PredictedPart& part) {
  constexpr std::size_t most_points = 10'000;
  Plot plot{"Observed against predicted" + std::string(part.segments.empty() ? "" : ", by segment"),
            {"predicted"},
            {"observed"},
            {{.style = Series::Style::dots}}};
  double largest = 0;
  for (const PredictedPart& own : part.segments.empty() ? std::span(&part, 1) : std::span(part.segments)) {
    for (std::size_t share = 0; share < own.observed.size() && plot.series[0].points.size() < most_points; ++share) {
      plot.series[0].points.push_back({own.outcome.shares[share].value * own.total_weight, own.observed[share]});
      largest = std::max(largest, own.observed[share]);
    }
  }
  plot.series.push_back({.points = {{0, 0}, {largest, largest}}, .colour = 6, .is_dashed = true});
  return plot;
}

}  // namespace

Figures plot_prediction(const PredictedPart& part) {
  Figures figures;
  RowPlots(part).add_to(figures);
  if (!part.observed.empty()) figures.svg.push_back(as_svg(plot_fit(part)));
  return figures;
}

}  // namespace logsum::report
