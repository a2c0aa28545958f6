// The sections of a model file that name tables.
#pragma once

#include "engine/model/documents.hpp"

namespace logsum {

Dialect read_dialect(const Entry& data);

Model::JoinedTable read_table_section(const Entry& section, const Documents& documents);

/// Refuses what does not go with alternatives from a table, or needs them.
void check_zones(const Entry& data, const Model& model);

}  // namespace logsum
