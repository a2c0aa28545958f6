#include "engine/inference/symmetry.hpp"

#include <algorithm>
#include <set>

namespace logsum {
namespace {

using enum Operation;

/// What a change of signs does to a node. Zero counts as both even and odd.
enum Parity : std::uint8_t { neither = 0, even = 1, odd = 2, any = even | odd };

Parity common(Parity a, Parity b) { return static_cast<Parity>(a & b); }

Parity parity_of(const Node& node, const std::vector<Parity>& known) {
  const auto [a, b, c] = std::array{known[node.operands[0]], known[node.operands[1]], known[node.operands[2]]};
  switch (node.operation) {
    case add:
    case subtract: return common(a, b);
    case negate: return a;
    case multiply:
    case divide: return a == neither || b == neither ? neither : a == any || b == any ? any : a == b ? even : odd;
    case select: return (a & even) != 0 ? common(b, c) : neither;
    case abs: return a == neither ? neither : even;
    default: return common(common(a, b), even);
  }
}

class Finder {
 public:
  explicit Finder(const Design& design)
      : graph_(design.formulas().graph), roots_(design.likelihood_roots()), ids_(graph_.reachable(roots_)) {}

  /// The parameters that drop out of the model when the draw is 0.
  [[nodiscard]] std::vector<std::size_t> multipliers(std::size_t draw) const {
    std::vector<bool> vanishes(graph_.size());
    vanishes[Graph::zero] = true;
    for (const NodeId id : ids_) {
      const Node& node = graph_[id];
      const auto [a, b, c] =
          std::array<bool, 3>{vanishes[node.operands[0]], vanishes[node.operands[1]], vanishes[node.operands[2]]};
      if (node.kind == Kind::draw) vanishes[id] = node.index == draw;
      if (node.is(multiply)) vanishes[id] = a || b;
      if (node.is(divide) || node.is(negate)) vanishes[id] = a;
      if (node.is(add) || node.is(subtract)) vanishes[id] = a && b;
      if (node.is(select)) vanishes[id] = b && c;
    }
    const std::vector<NodeId> survivors = graph_.reachable(roots_, [&](NodeId id) { return vanishes[id]; });
    std::vector<std::size_t> parameters;
    for (const NodeId id : ids_) {
      if (graph_[id].kind == Kind::parameter && !std::ranges::binary_search(survivors, id))
        parameters.push_back(graph_[id].index);
    }
    return parameters;
  }

  [[nodiscard]] bool holds(const Symmetry& symmetry) const {
    std::vector<Parity> known(graph_.size(), even);
    known[Graph::zero] = any;
    for (const NodeId id : ids_) {
      const Node& node = graph_[id];
      if (node.kind == Kind::operation) known[id] = parity_of(node, known);
      if (node.kind == Kind::draw && node.index == symmetry.draw) known[id] = odd;
      if (node.kind == Kind::parameter && std::ranges::binary_search(symmetry.parameters, node.index)) known[id] = odd;
    }
    return std::ranges::all_of(roots_, [&](NodeId root) { return (known[root] & even) != 0; });
  }

 private:
  const Graph& graph_;
  std::vector<NodeId> roots_;
  std::vector<NodeId> ids_;
};

/// Each class averages over the draw by itself. So parameters that are all by class can change sign in any one.
std::vector<Symmetry> split_by_class(const Design& design, const Symmetry& whole) {
  std::vector<Symmetry> split(design.classes(), {whole.draw, {}, true});
  std::size_t count = 0;
  for (const std::vector<std::size_t>& members : design.members().by_class()) {
    if (!std::ranges::includes(whole.parameters, members)) continue;
    for (std::size_t number = 0; number < members.size(); ++number) split[number].parameters.push_back(members[number]);
    count += members.size();
  }
  return design.classes() > 1 && count == whole.parameters.size() ? split : std::vector{whole};
}

}  // namespace

bool Symmetry::make_positive(optimize::Vector& x, const optimize::Space& space) const {
  const auto value = [&](std::size_t k) { return x[static_cast<optimize::Index>(k)]; };
  const auto first = std::ranges::find_if(parameters, [&](std::size_t k) { return value(k) != 0; });
  optimize::Vector flipped = x;
  flipped(parameters) *= -1;
  if (first == parameters.end() || value(*first) > 0 || space.clamp(flipped) != flipped) return false;
  x = flipped;
  return true;
}

std::vector<Symmetry> find_symmetries(const Design& design) {
  if (!design.has_draws()) return {};
  const Finder finder(design);
  std::vector<Symmetry> found;
  for (std::size_t draw = 0; draw < design.model().draws.size(); ++draw) {
    Symmetry symmetry{draw, finder.multipliers(draw)};
    if (symmetry.parameters.empty()) continue;
    if (!finder.holds(symmetry)) symmetry = {draw, {symmetry.parameters.front()}};
    const auto is_pinned = [&](std::size_t k) {
      return design.parameters()[k].fixed && design.parameters()[k].start != 0;
    };
    if (finder.holds(symmetry) && std::ranges::none_of(symmetry.parameters, is_pinned))
      std::ranges::move(split_by_class(design, symmetry), std::back_inserter(found));
  }
  return found;
}

}  // namespace logsum
