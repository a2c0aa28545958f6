// Parts of a model that read what another part explains, as a mode choice may read the cars that a household has.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

struct Reliance {
  std::size_t reader;  ///< Positions among the parts.
  std::size_t writer;
  std::string column;
};

std::vector<Reliance> find_reliances(Formulas& formulas);

/// How a message names a part.
std::string title_of(const Formulas::Part& part);

}  // namespace logsum
