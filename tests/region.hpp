// A made-up region, as tables and as the long data that they stand for.
#pragma once

#include "tests/support.hpp"

namespace logsum::testing {

/// Trips have home, to (the zone chosen), rich, income, person, day and w. Zones are numbered 10, 20 and so on, and
/// have zone, shops, offices and district. Skims have time.
struct Region {
  Region(std::size_t zone_count, std::size_t trip_count);

  /// The trips, with the zones and the skims attached.
  [[nodiscard]] Table tables() const;
  /// A row for each trip and zone, with columns such as "zones.shops".
  [[nodiscard]] Table long_table() const;

  struct Model {
    std::string parameters;
    std::string utility;
    std::string available = "1";
    std::string keys = {};  ///< Of `[data]`.
    std::string rest = {};
    std::string lambda = {};  ///< Of nests by district, where # stands for the district.
  };

  [[nodiscard]] static std::string with_tables(const Model& model);
  /// With a section for each zone if it `is_named`, as nests need.
  [[nodiscard]] std::string with_long_data(const Model& model, bool is_named) const;

  Columns trips;
  Columns zones;
  Columns skims;
};

}  // namespace logsum::testing
