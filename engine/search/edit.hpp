// Changing a model's expressions as text, so that the rest stays as its author wrote it.
#pragma once

#include <functional>
#include <set>

#include "engine/model/model.hpp"

namespace logsum::searching {

/// A name in an expression.
struct Use {
  std::string name;
  std::vector<std::string> indices;
  std::string text;  ///< With its indices.
};

/// Puts `replacement(use)` in the place of each use for which that is not empty.
std::string replace_uses(const std::string& text, const std::function<std::string(const Use&)>& replacement);

/// Without the terms of its sums that have the name as a factor.
std::string without_terms_of(std::string text, std::string_view name);

/// The expressions of the likelihood that may have both parameters and data, apart from definitions.
std::vector<Formula*> indices_of(Model& model);
std::vector<Formula*> indices_of(Model::Outcome& outcome);

/// The names that some expressions use, also by way of the model's definitions.
std::set<std::string> names_reached(const Model& model, const std::vector<Formula*>& formulas);

}  // namespace logsum::searching
