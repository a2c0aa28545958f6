// From a selection of terms to an ordinary model.
//
// A parameter b that differs by segment gives way, wherever it is used, to a definition
//   b_by_segment = "b + b_female * (female == 1) + b_age_under_18 * (age < 18)".
// For a member of a family, the conditions also test the indices.
#pragma once

#include "engine/search/candidates.hpp"

namespace logsum::searching {

/// For fitting. It has all the parents, and then a parameter for each of the terms that has a segment.
Model working_model(const Candidates& candidates, std::span<const Term> terms);

struct FinishedModel {
  Model model;
  std::vector<std::string> names;         ///< Of each term's parameter.
  std::vector<std::string> lost_derived;  ///< Those whose parts have been left out, or now depend on the data.
};

/// For a reader. It has only the selection's terms, each beside its parent and starting near its value.
FinishedModel finished_model(const Candidates& candidates, const Selection& selection);

}  // namespace logsum::searching
