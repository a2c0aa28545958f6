// The columns that a model reads.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

std::vector<std::string> columns_below(const Graph& graph, std::span<const NodeId> roots);

/// The columns to read. Some may be absent.
std::vector<ColumnRequest> columns_used(const Formulas& formulas);

/// Those below `roots` that the table lacks.
std::vector<std::string> absent_columns(const Graph& graph, std::span<const NodeId> roots, const Table& table);

/// Refuses a column that the table lacks, and a name that is both a column and something else.
void check_columns(const Model& model, const Formulas& formulas, const Table& table);

}  // namespace logsum
