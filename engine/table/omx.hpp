// Open Matrix files, in which planners keep skims and trip tables.
#pragma once

#include "read.hpp"

namespace logsum {

/// Whether the name ends in .omx.
bool is_omx(const std::filesystem::path& file);

/// Those of the wanted matrices that the file has. Zones are numbered by the `lookup` of that name or, if it is empty,
/// by the file's only lookup of distinct integers, or else from 1.
Table read_omx(const std::filesystem::path& file, const std::vector<ColumnRequest>& wanted,
               const std::string& lookup = "", const std::atomic<bool>* interrupt = nullptr);

/// A table of matrices whose origins are its destinations, with those as the lookup `zone`.
void write_omx(const Table& matrices, const std::filesystem::path& file);

}  // namespace logsum
