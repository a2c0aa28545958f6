// A forecast as the mean of the classes' own, by each person's probabilities of belonging.
#pragma once

#include "engine/prediction/forecast.hpp"

namespace logsum {

/// A class's forecast, whose means weigh each observation by `shares` but are still over the whole weight.
using ClassForecast = std::function<Forecast(std::size_t latent_class, std::span<const double> shares)>;

/// In a design for simulation, each person is drawn into one class.
Forecast over_classes(const Setting& setting, std::size_t component, const Vector& x, Order order,
                      const ClassForecast& in_class);

}  // namespace logsum
