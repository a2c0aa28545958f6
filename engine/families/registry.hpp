// The families that an outcome may have, other than a further logit choice.
#pragma once

#include "engine/families/specification.hpp"

namespace logsum {

const std::vector<FamilyEntry>& family_entries();

/// Null if there is none of that name.
const FamilyEntry* find_family(std::string_view name);

}  // namespace logsum
