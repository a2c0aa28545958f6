#include "engine/prediction/applied.hpp"

#include <algorithm>

#include "engine/estimation/problem.hpp"

namespace logsum {

Applied::Applied(Model model, Scenario scenario, const Table& table, Observing observing,
                 std::vector<std::string>& notes)
    : model_(std::move(model)),
      scenario_(std::move(scenario)),
      design_(model_, formulate(table, observing, notes), table, Design::Use::prediction),
      x_(start_of(design_)) {
  for (const Component& component : design_.components()) {
    if (component.family().traits().predicts != Family::Predicts::nothing && !component.blueprint().is_continuation())
      predicted_.push_back(names_.size());
    names_.emplace_back(design_, component);
  }
}

Formulas Applied::formulate(const Table& table, Observing observing, std::vector<std::string>& notes) {
  Formulas formulas = compile_scenario(model_, &table, scenario_);
  choose_observed(formulas, table, observing, notes);
  if (formulas.parts.empty())
    refuse(
        "{}: a custom outcome predicts nothing. It only gives a log likelihood, for data with all its columns and no "
        "scenario.",
        model_.source);
  return formulas;
}

bool Applied::is_observed() const {
  const std::vector<Formulas::Part>& parts = design_.formulas().parts;
  const bool is_whole = parts.size() == model_.outcomes.size() + (model_.choice.exists() ? 1 : 0);
  return is_whole && std::ranges::all_of(parts, &Formulas::Part::is_observed);
}

}  // namespace logsum
