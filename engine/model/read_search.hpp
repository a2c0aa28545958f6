// Reading what a search may try.
#pragma once

#include "engine/model/section.hpp"

namespace logsum {

/// Only its shape is checked here, so that a model can be estimated whatever its search names.
Model::Search read_search(const Entry& section);

}  // namespace logsum
