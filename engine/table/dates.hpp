// ISO dates.
#pragma once

#include <optional>
#include <string_view>

namespace logsum {

/// The seconds since 1970 of 2024-01-31, or of 2024-01-31 08:30 with or without a T, seconds and a zone. The time is
/// taken as it is written, whatever the zone.
std::optional<double> parse_date(std::string_view text);

}  // namespace logsum
