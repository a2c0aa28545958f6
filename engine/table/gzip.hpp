// Reading gzipped data.
#pragma once

#include "engine/table/source.hpp"

namespace logsum {

/// Inflates the members of a gzip stream one after another. `name` is for messages.
Source::Stream inflated(Source::Stream input, std::string name);

}  // namespace logsum
