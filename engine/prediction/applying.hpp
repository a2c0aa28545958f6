// Fitting a model to data other than that of its estimation.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// The model without what prediction cannot or need not have: clusters, a sample of zones, and a panel or weights that
/// the table lacks. Adds a note for weights. Refuses a filter that needs an absent column.
Model fit_to(Model model, const Table& table, std::vector<std::string>& notes);

/// The model with the members that its families have in the table, so that no scenario or segment changes them.
Model with_members(Model model, const Table& table);

/// Whether a user's name, such as "asc['pt']", is that of a member.
bool is_member_called(const std::string& member, std::string name);

/// The value of a parameter or a member, or those of a family but for its base. Refuses any other name.
std::vector<double*> starts_called(Model& model, const std::string& name, std::string_view option);

/// The model with some parameters, members or whole families at other numbers.
Model with_values(Model model, std::span<const Model::Named> values);

enum class Observing : std::uint8_t {
  if_possible,  ///< Each part whose columns the table has, and does not leave blank.
  nothing,
  levels,  ///< Only what an outcome needs to know its levels.
};

/// Marks the parts that go without observations, and drops those that then have nothing to give. Adds a note for each
/// that the table has a blank column for.
void choose_observed(Formulas& formulas, const Table& table, Observing observing, std::vector<std::string>& notes);

}  // namespace logsum
