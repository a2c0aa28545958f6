#include "engine/design/lookup.hpp"

#include <algorithm>
#include <set>

namespace logsum {
namespace {

constexpr std::size_t least_levels = 12;

bool is_dummy(const Graph& graph, NodeId factor) {
  return graph[factor].is(Operation::equal) && graph[graph[factor].operands[1]].kind == Kind::constant;
}

}  // namespace

Lookup::Lookup(NodeId index, std::vector<NodeId> factors, const std::map<double, std::uint32_t>& levels)
    : index_(index),
      factors_(std::move(factors)),
      slots_(std::bit_ceil(4 * levels.size())),
      shift_(64 - std::countr_zero(slots_.size())) {
  for (const auto& [value, term] : levels) {
    slots_[slot_of(value)] = {value, static_cast<std::uint32_t>(terms_.size())};
    terms_.push_back(term);
  }
}

std::vector<Lookup> find_lookups(const Graph& graph, std::span<Term> terms) {
  if (terms.size() < least_levels) return {};
  std::map<NodeId, std::set<NodeId>> dummies;  // By index.
  for (const Term& term : terms) {
    for (const NodeId factor : term.factors) {
      if (is_dummy(graph, factor)) dummies[graph[factor].operands[0]].insert(factor);
    }
  }
  const auto level_count = [&](NodeId factor) {
    return is_dummy(graph, factor) ? dummies[graph[factor].operands[0]].size() : 0;
  };
  // Two families may have the same index and the same other factors.
  std::map<std::pair<NodeId, std::vector<NodeId>>, std::vector<std::map<double, std::uint32_t>>> alike;
  for (std::uint32_t position = 0; position < terms.size(); ++position) {
    std::vector<NodeId> others = terms[position].factors;
    const auto widest = std::ranges::max_element(others, {}, level_count);
    if (widest == others.end() || level_count(*widest) < least_levels) continue;
    const Node dummy = graph[*widest];
    others.erase(widest);
    auto& families = alike[{dummy.operands[0], others}];
    const auto takes_it = [&](auto& levels) { return levels.emplace(graph[dummy.operands[1]].value, position).second; };
    if (std::ranges::none_of(families, takes_it)) takes_it(families.emplace_back());
  }
  std::vector<Lookup> lookups;
  for (const auto& [shared, families] : alike) {
    for (const auto& levels : families) {
      if (levels.size() < least_levels / 2) continue;
      lookups.emplace_back(shared.first, shared.second, levels);
      for (const auto& level : levels) terms[level.second].is_looked_up = true;
    }
  }
  return lookups;
}

}  // namespace logsum
