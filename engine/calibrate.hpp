// Moving some parameters until a model gives known shares.
#pragma once

#include "predict.hpp"

namespace logsum {

struct Targets {
  /// By alternative. If all have one, they may be counts.
  std::vector<std::pair<std::string, double>> shares;
  std::vector<std::string> adjust;   ///< Parameters, members of families, or whole families.
  std::optional<std::string> keep;   ///< As in `Question`,
  std::optional<std::string> where;  ///< like this.
};

/// From a file with the columns `alternative` and `target`.
std::vector<std::pair<std::string, double>> read_targets(const std::filesystem::path& file);

/// The table needs the `columns_to_predict`. The results that come back meet the targets to 1e-10 of each, and have no
/// fit and no errors. Throws `InputError` for targets that cannot be met.
Results calibrate(const Results& results, const Table& table, const Targets& targets, const Options& options = {});

}  // namespace logsum
