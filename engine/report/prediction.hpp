// What the reports of a prediction share.
#pragma once

#include "engine/predict.hpp"
#include "engine/report/document.hpp"

namespace logsum::report {

/// A share's interval stays between 0 and 1.
inline std::pair<double, double> share_interval(const Estimate& e) {
  return {std::max(e.low(), 0.0), std::min(e.high(), 1.0)};
}

/// The positions of all the shares or, if they are too many to read, of the largest.
std::vector<std::size_t> shares_shown(const PredictedPart& part);

/// The shares, their changes, and observed against predicted, for the whole and by segment.
Figures plot_prediction(const PredictedPart& part);

}  // namespace logsum::report
