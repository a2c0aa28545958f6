// Fitting a model to data other than that of its estimation.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// The model without what prediction cannot or need not have: clusters, and a panel or weights that the table lacks.
/// Adds a note for weights. Refuses a filter that needs an absent column.
Model fit_to(Model model, const Table& table, std::vector<std::string>& notes);

/// Unlabelled alternatives named by the ids in the table, so that they have shares, unless there are over 1,000.
Model with_named_alternatives(Model model, const Table& table);

enum class Observing : std::uint8_t {
  if_possible,  ///< Each part whose columns the table has, and does not leave blank.
  nothing,
  levels,  ///< Only what an outcome needs to know its levels.
};

/// Marks the parts that go without observations, and drops those that then have nothing to give. Adds a note for each
/// that the table has a blank column for.
void choose_observed(Formulas& formulas, const Table& table, Observing observing, std::vector<std::string>& notes);

}  // namespace logsum
