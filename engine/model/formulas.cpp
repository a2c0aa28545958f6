#include "engine/model/formulas.hpp"

#include "engine/model/joins.hpp"

#include <algorithm>

namespace logsum {
namespace {

using KeyType = FamilyEntry::Key::Type;

void add_keys(std::map<std::string, Formulas::Key>& keys, KeyType one, KeyType other, std::vector<NodeId*>& places) {
  for (auto& [name, key] : keys) {
    if (key.type != one && key.type != other) continue;
    for (NodeId& node : key.nodes) places.push_back(&node);
  }
}

std::vector<NodeId*> of_alternatives(std::optional<Formulas::Choice>& choice, NodeId Formulas::Alternative::*node) {
  std::vector<NodeId*> places;
  if (!choice) return places;
  for (Formulas::Alternative& alternative : choice->alternatives) places.push_back(&(alternative.*node));
  return places;
}

}  // namespace

std::vector<NodeId*> Formulas::Part::indices() {
  std::vector<NodeId*> places = of_alternatives(choice, &Alternative::utility);
  for (Alternative& each : choice ? std::span(choice->alternatives) : std::span<Alternative>()) {
    for (auto& key : each.keys) places.push_back(&key.second);
  }
  add_keys(keys, KeyType::index, KeyType::indices, places);
  return places;
}

std::vector<NodeId*> Formulas::Part::conditions() {
  std::vector<NodeId*> places = of_alternatives(choice, &Alternative::available);
  places.push_back(&when);
  return places;
}

std::vector<NodeId*> Formulas::Part::observations() {
  if (!is_observed && !has_totals) return {};
  std::vector<NodeId*> places = of_alternatives(choice, &Alternative::mark);
  add_keys(keys, KeyType::observed_number, KeyType::observed_level, places);
  if (!choice) return places;
  for (NodeId& pick : choice->picks) places.push_back(&pick);
  if (choice->worst) places.push_back(&*choice->worst);
  return places;
}

std::vector<NodeId*> Formulas::Part::constants() {
  return choice ? constants_of(choice->nests) : std::vector<NodeId*>();
}

std::vector<NodeId*> Formulas::Part::measures() {
  std::vector<NodeId*> places;
  for (Alternative& each : choice ? std::span(choice->alternatives) : std::span<Alternative>()) {
    for (NodeId& measure : each.measures) places.push_back(&measure);
  }
  return places;
}

std::vector<NodeId*> constants_of(std::vector<Formulas::Nest>& nests) {
  std::vector<NodeId*> places;
  for (Formulas::Nest& nest : nests) {
    places.push_back(&nest.lambda);
    for (auto* members : {&nest.alternatives, &nest.nests}) {
      for (Formulas::Member& member : *members) places.push_back(&member.share);
    }
  }
  return places;
}

std::vector<NodeId*> Formulas::select(std::initializer_list<Selection> selections) {
  std::vector<NodeId*> places;
  const auto add = [&](Part& part) {
    for (const Selection selection : selections) std::ranges::copy((part.*selection)(), std::back_inserter(places));
  };
  std::ranges::for_each(parts, add);
  if (membership) add(*membership);
  return places;
}

std::vector<NodeId> Formulas::roots(std::initializer_list<Selection> selections) const {
  return values_of(const_cast<Formulas*>(this)->select(selections));  // The places are only read.
}

std::vector<NodeId> Formulas::ids() const {
  std::vector<NodeId> columns = situation;
  columns.insert(columns.end(), panel.begin(), panel.end());
  columns.insert(columns.end(), cluster.begin(), cluster.end());
  return columns;
}

std::vector<NodeId> Formulas::data_roots() const {
  std::vector<NodeId> all = roots({&Part::indices, &Part::conditions, &Part::observations, &Part::measures});
  for (const auto& root : {keep, weight, frequency, segment, money}) {
    if (root) all.push_back(*root);
  }
  for (const Alternative& good :
       !parts.empty() && parts[0].choice ? std::span(parts[0].choice->alternatives) : std::span<const Alternative>()) {
    for (const auto& key : good.base) all.push_back(key.second);
  }
  if (joins.empty()) return all;
  if (const auto& choice = parts.empty() ? std::nullopt : parts[0].choice; choice && choice->zone) {
    all.push_back(*choice->zone);
    if (choice->nest_by) all.insert(all.end(), {*choice->nest_by, choice->nests[1].lambda});
  }
  std::vector<NodeId> readers = ids();
  readers.insert(readers.end(), all.begin(), all.end());
  readers.insert(readers.end(), extras.begin(), extras.end());
  for (const std::size_t join : joins_below(*this, std::move(readers)))
    all.insert(all.end(), joins[join].keys.begin(), joins[join].keys.end());
  return all;
}

bool Formulas::has_draws() const {
  return std::ranges::any_of(roots({&Part::indices}), [&](NodeId id) { return (graph[id].depends & on_draws) != 0; });
}

std::vector<NodeId> values_of(std::span<NodeId* const> places) {
  std::vector<NodeId> nodes(places.size());
  std::ranges::transform(places, nodes.begin(), [](const NodeId* place) { return *place; });
  return nodes;
}

}  // namespace logsum
