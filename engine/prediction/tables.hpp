// Predictions row by row, as a table in the data's order.
#pragma once

#include "engine/prediction/applied.hpp"

namespace logsum {

/// The kept rows in the data's order.
struct DataOrder {
  kernels::Buffer<std::uint32_t> rows;
  kernels::Buffer<std::uint32_t> observations;  ///< Of each.
  kernels::Buffer<std::uint32_t> entries;       ///< Of each among the situations of a choice in long data.
};

DataOrder data_order(const Design& design);

/// The id columns of some rows. `names` come first.
Table identify(const Design& design, std::span<const std::uint32_t> rows, std::vector<std::string> names,
               std::span<const NodeId> ids, bool with_number);

/// `forecasts` are by component.
Table tabulate_rows(const Applied& applied, const std::map<std::size_t, Forecast>& forecasts,
                    const std::vector<std::string>& more_ids);

/// Adds the columns of others on the same rows, with `prefix` before their names.
void add_forecasts(const Applied& applied, const std::map<std::size_t, Forecast>& forecasts, const std::string& prefix,
                   Table& table);

}  // namespace logsum
