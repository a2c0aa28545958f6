#include "engine/design/design.hpp"

#include <algorithm>

#include "engine/design/faults.hpp"
#include "engine/design/levels.hpp"
#include "engine/model/columns.hpp"

namespace logsum {
namespace {

Binding bind(const Model& model, const Formulas& formulas, const Table& table) {
  check_columns(model, formulas, table);
  std::vector<NodeId> roots = formulas.data_roots();
  std::vector<NodeId> ids = formulas.ids();  // These are only told apart, never compared with the model's texts.
  if (formulas.alternative) (model.choice.is_labelled() ? roots : ids).push_back(*formulas.alternative);
  for (const Formulas::Part& part : formulas.parts) {
    if (!part.choice) continue;
    for (const Formulas::Alternative& alternative : part.choice->alternatives) ids.push_back(alternative.id);
  }
  return {formulas.graph, roots, ids, table, model.data.missing};
}

}  // namespace

Design::Design(const Model& model, Formulas formulas, const Table& table, Use use)
    : model_(model),
      formulas_(std::move(formulas)),
      is_mixed_(formulas_.is_mixed()),
      binding_(bind(model, formulas_, table)),
      observations_(find_observations({model, formulas_, binding_})),
      members_(model, formulas_, use != Use::estimation) {
  const Reading reading{model, formulas_, binding_};
  Graph& graph = formulas_.graph;
  for (Formulas::Part& part : formulas_.parts)
    std::ranges::move(specify(reading, observations_, part, graph, use == Use::simulation),
                      std::back_inserter(blueprints_));
  expand_families(reading);
  for (const Blueprint& blueprint : blueprints_) {
    for (const Specification::Starts& starts : blueprint.specification.starts)
      choose_starts(starts, graph, parameters_);
  }
  terms_ = make_terms(blueprints_, graph, parameters_);
  for (std::size_t index = 0; index < blueprints_.size(); ++index) {
    try {
      components_.emplace_back(blueprints_[index], terms_.components[index], binding_, use != Use::estimation);
    } catch (const Unpackable&) {
      refuse_unpackable(binding_, blueprints_[index], terms_.components[index]);
    }
  }
  if (use == Use::estimation) {
    for (std::size_t index = 0; index < model.derived.size(); ++index)
      std::ranges::move(members_.instances(model.derived[index], formulas_.derived[index]),
                        std::back_inserter(derived_));
  }
}

void Design::expand_families(const Reading& reading) {
  const bool has_families = std::ranges::any_of(formulas_.index_counts, [](std::size_t count) { return count > 0; });
  std::vector<NodeId*> places;
  for (Blueprint& blueprint : blueprints_) {
    std::ranges::copy(blueprint.places(), std::back_inserter(places));
    if (!has_families) continue;
    find_members(reading, *blueprint.situations, blueprint.specification.indices, members_);
    find_members(reading, values_of(constants_of(blueprint.nests)), members_);
  }
  for (std::size_t index = 0; is_mixed_ && index < model_.definitions.size(); ++index) {
    const NodeId definition = formulas_.definitions[index];
    if ((formulas_.graph[definition].depends & ~(on_parameters | on_draws)) == 0)
      coefficients_.emplace_back(model_.definitions[index].name, definition);
  }
  for (Function& coefficient : coefficients_) places.push_back(&coefficient.second);
  members_.expand(places);
  parameters_ = members_.parameters();
}

std::vector<NodeId> Design::likelihood_roots() const {
  std::vector<NodeId> roots;
  for (Blueprint blueprint : blueprints_) {
    std::ranges::copy(values_of(constants_of(blueprint.nests)), std::back_inserter(roots));
    for (const Specification::Index& index : blueprint.specification.indices) roots.push_back(index.expression);
  }
  return roots;
}

}  // namespace logsum
