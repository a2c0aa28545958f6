// Drawing observations from forecasts.
#pragma once

#include "engine/prediction/forecast.hpp"

namespace logsum {

/// A part of a model, with a forecast for each of its components. A person has one draw of each taste in it.
struct PartForecast {
  std::vector<const Component*> components;
  std::vector<Forecast> forecasts;
  std::uint64_t seed;
  kernels::Buffer<std::uint32_t> zones = {};  ///< The slot drawn in each situation, among zones.

  [[nodiscard]] const Situations& situations() const { return components[0]->situations(); }
  /// Alternatives or levels, if each situation has them all.
  [[nodiscard]] std::size_t width() const {
    return forecasts[0].cells.size() / std::max<std::size_t>(1, situations().count);
  }
};

/// By `Situations::cell`: 1 for the alternative or the level drawn, or the marks of a ranking, or counts. Counts add up
/// to the data's own. If those are not all whole, they are shares, and get their expected values.
kernels::Buffer<double> draw_marks(const PartForecast& part);

/// Fills in the part's `zones` while its forecast runs, so that their probabilities need not be kept.
OnZones zone_drawer(PartForecast& part);

/// By situation, for a family that predicts a mean.
kernels::Buffer<double> draw_values(const PartForecast& part);

}  // namespace logsum
