#pragma once

#include "model/model.hpp"
#include "options.hpp"
#include "results.hpp"
#include "table/table.hpp"

namespace logsum {

/// The columns that the model reads, for a caller that makes its own table.
std::vector<ColumnRequest> columns_used(const Model& model);

/// Reads them from the model's data file, and from those of its `[tables]`.
Table read_data(const Model& model, const Options& options = {});
Table read_data(const Model& model, const std::vector<ColumnRequest>& columns, const Options& options = {});

/// Those of the columns that are one table's, under its own names for them, and its keys.
std::vector<ColumnRequest> columns_of(const Model::JoinedTable& table, const std::vector<ColumnRequest>& columns);

/// For a caller that makes its own table: reads those of the model's `[tables]` that are not attached to it yet.
void attach_tables(const Model& model, const std::vector<ColumnRequest>& columns, Table& table,
                   const Options& options = {});

/// Throws `InputError` for bad input. A run that ends anywhere but at an identified optimum returns results with
/// `converged` false, whose `problems` say why.
Results estimate(const Model& model, const Table& table, const Options& options = {});
Results estimate(const Model& model, const Options& options = {});

/// The model that the results came from, starting at the estimates.
Model model_of(const Results& results);

}  // namespace logsum
