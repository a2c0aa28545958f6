// The one plotting module. It writes SVG.
#pragma once

#include <cmath>
#include <string>
#include <vector>

namespace logsum::report {

struct Axis {
  std::string label;
  bool is_log = false;
  std::vector<std::string> categories;  ///< If any, they stand at 0, 1, 2 and so on; on the y axis from the top down.
};

struct Series {
  enum class Style { line, steps, dots, line_and_dots };

  struct Point {
    double x;
    double y;
    double low = NAN;  ///< An interval, along x if the y axis has categories and otherwise along y.
    double high = NAN;
  };

  std::string name;  ///< For the legend, if not empty.
  Style style = Style::line;
  std::vector<Point> points;
  std::size_t colour = 0;
  bool is_dashed = false;
};

/// Points that an axis cannot show, such as NaN or 0 on a logarithmic one, are left out.
struct Plot {
  std::string title;
  Axis x;
  Axis y;
  std::vector<Series> series;
};

std::string as_svg(const Plot& plot);

}  // namespace logsum::report
