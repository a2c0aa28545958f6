// Predictions row by row and person by person, as tables in the data's order.
#pragma once

#include "engine/prediction/forecast.hpp"

namespace logsum {

/// The entries in the order of their rows, and the situation of each entry.
struct DataOrder {
  kernels::Buffer<std::uint32_t> rows;
  kernels::Buffer<std::uint32_t> entries;
  kernels::Buffer<std::uint32_t> situations;
};

DataOrder data_order(const Design& design);

Table tabulate_rows(const Design& design, const Forecast& forecast, const std::vector<std::string>& more_ids);

Table tabulate_people(const Design& design, const Simulation& simulation, const Vector& x,
                      const std::atomic<bool>* interrupt);

}  // namespace logsum
