// Reading data in an encoding other than UTF-8.
#pragma once

#include "engine/table/source.hpp"

namespace logsum {

/// Converts a stream to UTF-8. `name` is for messages.
Source::Stream decoded(Source::Stream input, const std::string& encoding, std::string name);

}  // namespace logsum
