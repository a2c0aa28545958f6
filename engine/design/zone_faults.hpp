// Going over all trips and zones again, to name the first pair at fault and count the trips that have one.
#pragma once

#include "engine/design/situations.hpp"

namespace logsum {

/// The message for the first of some parts of a utility that is missing in a zone that is available, if any is.
std::optional<std::string> explain_in_zones(const Binding& binding, const Zones& zones, NodeId available,
                                            std::span<const NodeId> parts);

/// Refuses a missing availability, and then the same.
void require_in_zones(const Binding& binding, const Zones& zones, NodeId available, std::span<const NodeId> parts);

/// Refuses a trip whose chosen zone is unavailable, or that has none.
void require_choices_open(const Binding& binding, const Situations& situations, NodeId available);

}  // namespace logsum
