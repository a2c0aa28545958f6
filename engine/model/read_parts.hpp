// Reading the parts of a model's likelihood: its choice and its outcomes.
#pragma once

#include "engine/model/section.hpp"

namespace logsum {

/// `picks` holds `choice` and `worst`, and `section` the alternatives and nests. An outcome's `data` is empty.
Model::Choice read_choice(const Entry& picks, const Entry& section, const Model::Data& data);

/// "person", "situation", or nothing if the entry has no `per`.
std::string read_per(const Entry& entry);
Model::Outcome read_outcome(const Entry& entry, const Model::Data& data);

}  // namespace logsum
