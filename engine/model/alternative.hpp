// The built-in name `alternative`, and the names that it stands for.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// Gives the name its meaning in each alternative, and in the keys of the tables. Anywhere else it is a column, as it
/// is everywhere if the data has one and the model has neither families nor zones.
void resolve_alternative(const Model& model, const Table* table, Formulas& formulas);

/// The model's choice with a name for each id in the table, if it is among unlabelled goods. A good's own parameters
/// are not linear, so each good needs its own expressions. Null for any other model.
std::shared_ptr<const Model::Choice> name_goods(const Model& model, const Table& table);

}  // namespace logsum
