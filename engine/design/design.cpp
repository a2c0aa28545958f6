#include "engine/design/design.hpp"

#include <algorithm>

#include "engine/design/faults.hpp"
#include "engine/design/levels.hpp"

namespace logsum {
namespace {

Binding bind(const Model& model, const Formulas& formulas, const JoinedData& data) {
  std::vector<NodeId> roots = formulas.data_roots();
  std::vector<NodeId> ids = formulas.ids();  // These are only told apart, never compared with the model's texts.
  if (formulas.alternative)
    (model.choice.is_labelled() || formulas.named_goods ? roots : ids).push_back(*formulas.alternative);
  for (const Formulas::Part& part : formulas.parts) {
    if (!part.choice) continue;
    for (const Formulas::Alternative& alternative : part.choice->alternatives) ids.push_back(alternative.id);
  }
  return data.bind(roots, ids);
}

}  // namespace

Design::Design(const Model& model, Formulas formulas, const Table& table, Use use, std::uint64_t seed)
    : model_(model),
      formulas_(std::move(formulas)),
      use_(use),
      has_draws_(formulas_.has_draws()),
      data_(model, formulas_, table),
      binding_(bind(model, formulas_, data_)),
      observations_(find_observations({model, formulas_, binding_, data_, seed})),
      members_(model, formulas_, use != Use::estimation) {
  const Reading reading{model, formulas_, binding_, data_, seed};
  Graph& graph = formulas_.graph;
  for (Formulas::Part& part : formulas_.parts) {
    // An outside alternative has no row, and so nothing of what differs among the rows.
    if (part.choice && part.choice->outside) {
      std::ranges::replace_if(
          part.choice->alternatives[*part.choice->outside].measures,
          [&](NodeId measure) { return varies_within(observations_, binding_, measure); }, Graph::zero);
    }
    std::ranges::move(part.choice && part.choice->written->has_amounts()
                          ? specify_goods(reading, observations_, part, graph, binding_, use != Use::estimation)
                          : specify(reading, observations_, part, graph, use == Use::simulation),
                      std::back_inserter(blueprints_));
  }
  if (formulas_.membership) blueprints_.push_back(specify_membership(reading, observations_, *formulas_.membership));
  expand_families(reading);
  for (const Blueprint& blueprint : blueprints_) {
    for (const Specification::Starts& starts : blueprint.specification.starts) move_starts(starts);
  }
  terms_ = make_terms(blueprints_, graph, parameters_);
  for (std::size_t index = 0; index < blueprints_.size(); ++index) {
    try {
      if (formulas_.membership && index + 1 == blueprints_.size()) {
        membership_ = std::make_unique<Component>(blueprints_[index], terms_.components[index], binding_, true);
      } else {
        components_.emplace_back(blueprints_[index], terms_.components[index], binding_, use != Use::estimation);
      }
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
  const std::vector<NodeId> used = is_mixed() ? formulas_.graph.reachable(values_of(places)) : std::vector<NodeId>();
  for (std::size_t index = 0; is_mixed() && index < model_.definitions.size(); ++index) {
    const NodeId definition = formulas_.definitions[index];
    // Only a subscript that the likelihood has is known to have members.
    const auto is_known = [&](NodeId id) {
      return !formulas_.graph.subscript(id) || std::ranges::binary_search(used, id);
    };
    if (std::ranges::all_of(formulas_.graph.reachable({&definition, 1}), is_known) &&
        (formulas_.graph[definition].depends & ~(on_parameters | on_draws | on_class)) == 0)
      coefficients_.emplace_back(model_.definitions[index].name, definition);
  }
  for (Function& coefficient : coefficients_) places.push_back(&coefficient.second);
  if (formulas_.money) places.push_back(&*formulas_.money);
  members_.expand(places);
  parameters_ = members_.parameters();
}

void Design::move_starts(const Specification::Starts& starts) {
  for (std::size_t number = 1; number <= classes(); ++number) {
    Specification::Starts own = starts;
    for (Specification::Start& start : own) start.expression = formulas_.graph.in_class(start.expression, number);
    choose_starts(own, formulas_.graph, parameters_);
  }
}

std::vector<NodeId> Design::likelihood_roots() const {
  std::vector<NodeId> roots;
  for (Blueprint blueprint : blueprints_) {
    std::ranges::copy(values_of(constants_of(blueprint.nests)), std::back_inserter(roots));
    for (const Specification::Index& index : blueprint.specification.indices) {
      roots.push_back(index.expression);
      roots.insert(roots.end(), index.measures.begin(), index.measures.end());
    }
  }
  return roots;
}

}  // namespace logsum
