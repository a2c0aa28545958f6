#include "engine/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/report/document.hpp"

namespace logsum::report {
namespace {

// Okabe and Ito's colours, which the colour-blind can tell apart.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"};
constexpr double letter_width = 6.6;
constexpr double line_height = 16;

/// Maps an axis's values to pixels.
class Scale {
 public:
  explicit Scale(const Axis& axis) : axis_(axis) {}

  [[nodiscard]] bool shows(double value) const { return std::isfinite(warp(value)); }

  void include(double value) {
    if (!shows(value)) return;
    low_ = std::min(low_, warp(value));
    high_ = std::max(high_, warp(value));
  }

  void span(double from, double to) {
    from_ = from;
    to_ = to;
    if (low_ > high_) low_ = high_ = 0;
    double margin = high_ > low_ ? 0.04 * (high_ - low_) : std::max(0.5, 0.1 * std::abs(low_));
    if (!axis_.categories.empty()) {
      low_ = 0;
      high_ = static_cast<double>(axis_.categories.size() - 1);
      margin = 0.6;
    }
    low_ -= margin;
    high_ += margin;
  }

  double operator()(double value) const { return from_ + (warp(value) - low_) / (high_ - low_) * (to_ - from_); }

  [[nodiscard]] std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> ticks;
    for (const std::string& category : axis_.categories) ticks.emplace_back(ticks.size(), category);
    if (!ticks.empty()) return ticks;
    const auto add = [&](double value) {
      if (warp(value) >= low_ && warp(value) <= high_) ticks.emplace_back(value, fmt::format("{:.7g}", value + 0.0));
    };
    if (axis_.is_log && high_ - low_ >= 1) {
      const auto stride = static_cast<int>(std::ceil((high_ - low_) / 7));
      for (auto power = static_cast<int>(std::floor(low_)); power <= high_; power += stride) {
        for (const double digit : {1, 2, 5}) {
          if (digit == 1 || high_ - low_ < 2.5) add(digit * std::pow(10.0, power));
        }
      }
      return ticks;
    }
    const double low = axis_.is_log ? std::pow(10.0, low_) : low_;
    const double rough = ((axis_.is_log ? std::pow(10.0, high_) : high_) - low) / 6;
    const double decade = std::pow(10.0, std::floor(std::log10(rough)));
    const double step = decade * (rough > 5 * decade ? 10 : rough > 2 * decade ? 5 : rough > decade ? 2 : 1);
    for (int index = 0; index < 8; ++index) add((std::ceil(low / step) + index) * step);
    return ticks;
  }

 private:
  [[nodiscard]] double warp(double value) const { return axis_.is_log ? std::log10(value) : value; }

  const Axis& axis_;
  double low_ = HUGE_VAL;
  double high_ = -HUGE_VAL;
  double from_ = 0;
  double to_ = 1;
};

class Canvas {
 public:
  explicit Canvas(const Plot& plot) : plot_(plot), has_rows_(!plot.y.categories.empty()), x_(plot.x), y_(plot.y) {
    for (const std::string& category : plot.y.categories)
      left_ = std::max(left_, 20 + letter_width * static_cast<double>(category.size()));
    right_ = left_ + (has_rows_ ? 560 : 390);
    bottom_ = top + (has_rows_ ? line_height * static_cast<double>(plot.y.categories.size() + 1) : 240);
    for (const Series& series : plot.series) {
      for (const Series::Point& point : series.points) {
        x_.include(point.x);
        y_.include(point.y);
        for (const double end : {point.low, point.high}) (has_rows_ ? x_ : y_).include(end);
      }
    }
    x_.span(left_, right_);
    y_.span(has_rows_ ? top : bottom_, has_rows_ ? bottom_ : top);
  }

  std::string draw() {
    text(left_, 18, plot_.title, R"(font-weight="bold" font-size="13")");
    draw_axes();
    for (const Series& series : plot_.series) draw_series(series);
    const double height = draw_legend(bottom_ + 56);
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
        R"(font-family="sans-serif" font-size="11" fill="#1f2933"><title>{2}</title><rect width="100%" height="100%" fill="#fff"/>)"
        "\n{3}</svg>\n",
        right_ + 20, height, escape_html(plot_.title), body_);
  }

 private:
  static constexpr double top = 30;

  void text(double x, double y, std::string_view content, std::string_view attributes = "") {
    body_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes, escape_html(content));
  }

  void path(std::string_view steps, std::string_view colour, double width, bool is_dashed = false) {
    body_ += fmt::format("<path d=\"{}\" fill=\"none\" stroke=\"{}\" stroke-width=\"{}\"{}/>\n", steps, colour, width,
                         is_dashed ? R"( stroke-dasharray="5 4")" : "");
  }

  static std::string segment(double x1, double y1, double x2, double y2) {
    return fmt::format("M{:.1f} {:.1f}L{:.1f} {:.1f}", x1, y1, x2, y2);
  }

  void draw_axes() {
    std::string grid;
    for (const auto& [value, label] : x_.ticks()) {
      grid += segment(x_(value), top, x_(value), bottom_);
      text(x_(value), bottom_ + 15, label, R"(text-anchor="middle")");
    }
    for (const auto& [value, label] : y_.ticks()) {
      grid += segment(left_, y_(value), right_, y_(value));
      text(left_ - 6, y_(value) + 4, label, R"(text-anchor="end")");
    }
    path(grid, "#e4e7eb", 1);
    path(segment(left_, top, left_, bottom_) + segment(left_, bottom_, right_, bottom_), "#7b8794", 1);
    text((left_ + right_) / 2, bottom_ + 33, plot_.x.label, R"(text-anchor="middle")");
    text(-(top + bottom_) / 2, 12, plot_.y.label, R"svg(text-anchor="middle" transform="rotate(-90)")svg");
  }

  void draw_series(const Series& series) {
    using enum Series::Style;
    const char* colour = colours[series.colour % colours.size()];
    std::string trail;
    std::string intervals;
    for (const auto& [x, y, low, high] : series.points) {
      if (!x_.shows(x) || !y_.shows(y)) continue;
      trail += fmt::format(fmt::runtime(trail.empty()           ? "M{:.1f} {:.1f}"
                                        : series.style == steps ? "H{:.1f}V{:.1f}"
                                                                : "L{:.1f} {:.1f}"),
                           x_(x), y_(y));
      if (const Scale& along = has_rows_ ? x_ : y_; along.shows(low) && along.shows(high)) {
        intervals += has_rows_ ? segment(x_(low), y_(y), x_(high), y_(y)) : segment(x_(x), y_(low), x_(x), y_(high));
      }
      if (series.style == dots || series.style == line_and_dots) {
        body_ += fmt::format("<circle cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"2.8\" fill=\"{}\" fill-opacity=\".75\"/>\n",
                             x_(x), y_(y), colour);
      }
    }
    if (!intervals.empty()) path(intervals, colour, 1.5);
    if (series.style != dots && !trail.empty()) path(trail, colour, 1.5, series.is_dashed);
  }

  /// Returns the height of the whole picture.
  double draw_legend(double y) {
    double x = left_;
    for (const Series& series : plot_.series) {
      if (series.name.empty()) continue;
      const double width = 34 + letter_width * static_cast<double>(series.name.size());
      if (x > left_ && x + width > right_ + 20) {
        x = left_;
        y += line_height;
      }
      path(segment(x, y - 4, x + 18, y - 4), colours[series.colour % colours.size()], 2.5, series.is_dashed);
      text(x + 23, y, series.name);
      x += width;
    }
    return x > left_ ? y + 10 : y - 12;
  }

  const Plot& plot_;
  bool has_rows_;
  Scale x_;
  Scale y_;
  double left_ = 68;
  double right_;
  double bottom_;
  std::string body_;
};

}  // namespace

std::string as_svg(const Plot& plot) { return Canvas(plot).draw(); }

}  // namespace logsum::report
