#include "engine/expression/graph.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/support/hash.hpp"
#include "engine/support/text.hpp"
#include "kernels/memory.hpp"

namespace logsum {
namespace {

std::uint32_t index_of(std::string_view name, std::vector<std::string>& names,
                       std::unordered_map<std::string, std::uint32_t>& indices) {
  const auto [entry, is_new] = indices.emplace(name, static_cast<std::uint32_t>(names.size()));
  if (is_new) names.emplace_back(name);
  return entry->second;
}

/// Through the kernel that would have done it on data, so that folding changes no result.
double fold_constants(Operation operation, const std::array<double, 3>& values) {
  alignas(kernels::cache_line) std::array<std::array<double, kernels::line_lanes>, 4> lines{};
  std::array<kernels::Operand, 3> operands;
  for (std::size_t index = 0; index < values.size(); ++index) {
    lines[index].fill(values[index]);
    operands[index] = {lines[index].data(), true};
  }
  kernels::apply(operation, operands, lines[3].data(), kernels::line_lanes);
  return lines[3][0];
}

/// Nodes that differ only in neighbouring first operands, as a gradient's products do, share a line of the cache.
std::uint32_t hash_of(const Node& node) {
  constexpr NodeId neighbours = 8;
  const auto pair = [](std::uint64_t high, std::uint32_t low) { return high << 32 | low; };
  const auto [a, b, c] = node.operands;
  const int type = static_cast<int>(node.kind) * 256 + static_cast<int>(node.operation);
  const std::uint64_t leaf = std::bit_cast<std::uint64_t>(node.value) + node.index;
  return static_cast<std::uint32_t>(mix(mix(mix(0, leaf), pair(a / neighbours, b)), pair(c, type))) + a % neighbours;
}

bool is_same(const Node& a, const Node& b) {
  return a.kind == b.kind && a.operation == b.operation && a.index == b.index && a.operands == b.operands &&
         std::bit_cast<std::uint64_t>(a.value) == std::bit_cast<std::uint64_t>(b.value);
}

/// An empty vector with room for `count` values. Most of a large graph's time would otherwise go to page faults.
template <class Value>
std::vector<Value> room_for(std::size_t count) {
  std::vector<Value> values;
  values.reserve(count);
  kernels::prefer_huge_pages(values.data(), count * sizeof(Value));
  return values;
}

}  // namespace

Graph::Graph() {
  constant(0);
  constant(1);
}

Graph::Slot& Graph::slot_of(std::uint32_t hash, const Node& node) {
  for (std::size_t place = hash;; ++place) {
    Slot& slot = slots_[place & (slots_.size() - 1)];
    if (slot.id == vacant || (slot.hash == hash && is_same(nodes_[slot.id], node))) return slot;
  }
}

void Graph::grow() {
  const std::size_t count = std::max<std::size_t>(32, 4 * slots_.size());
  const std::vector<Node> nodes = std::exchange(nodes_, room_for<Node>(count / 4 * 3));
  const std::vector<Slot> slots = std::exchange(slots_, room_for<Slot>(count));
  nodes_.assign(nodes.begin(), nodes.end());
  slots_.resize(count);
  first_readers_.resize(count / 4 * 3, vacant);
  for (const Slot& slot : slots) {
    if (slot.id != vacant) slot_of(slot.hash, nodes_[slot.id]) = slot;
  }
}

NodeId& Graph::home_of(const Node& node) {
  NodeId& first = first_readers_[std::ranges::max(node.operands)];
  if (first == vacant || is_same(nodes_[first], node)) return first;
  const std::uint32_t hash = hash_of(node);
  Slot& slot = slot_of(hash, node);
  slot.hash = hash;
  return slot.id;
}

NodeId Graph::intern(const Node& node) {
  if (size() >= slots_.size() / 4 * 3) grow();
  NodeId& id = home_of(node);
  if (id != vacant) return id;
  if (size() == max_nodes) {
    refuse("The model's expressions and their derivatives pass the limit of {} operations.", grouped(max_nodes));
  }
  nodes_.push_back(node);
  return id = static_cast<NodeId>(size() - 1);
}

NodeId Graph::constant(double value) { return intern({.value = value + 0.0}); }  // Adding 0 turns -0 into 0.

NodeId Graph::text(std::string_view text) {
  return intern(
      {.kind = Kind::text, .depends = on_data, .is_text = true, .index = index_of(trim(text), texts_, text_indices_)});
}

NodeId Graph::column(std::string_view name) { return leaf(Kind::column, index_of(name, columns_, column_indices_)); }

NodeId Graph::leaf(Kind kind, std::size_t index) {
  std::uint8_t depends = on_data;
  if (kind == Kind::parameter) depends = on_parameters;
  if (kind == Kind::draw) depends = on_draws;
  if (kind == Kind::latent_class) depends = on_class;
  if (kind == Kind::stage) depends = on_stage;
  return intern({.kind = kind, .depends = depends, .index = static_cast<std::uint32_t>(index)});
}

NodeId Graph::member(NodeId family, std::span<const NodeId> indices) {
  for (auto to_come = static_cast<std::uint32_t>(indices.size()); const NodeId index : indices)
    family = rebuild({.kind = Kind::member, .arity = 2, .index = --to_come}, {family, index});
  return family;
}

NodeId Graph::statistic(Statistic which, NodeId first, NodeId second) {
  const int depends = ((nodes_[first].depends | nodes_[second].depends) & ~(on_draws | on_class)) | on_statistics;
  return intern({.kind = Kind::statistic,
                 .depends = static_cast<std::uint8_t>(depends),
                 .arity = 2,
                 .index = static_cast<std::uint32_t>(which),
                 .operands = {first, second}});
}

NodeId Graph::in_class(NodeId root, std::size_t number) {
  if ((nodes_[root].depends & on_class) == 0) return root;
  substitute({&root, 1}, [&](const Node& leaf) {
    return leaf.kind == Kind::latent_class ? std::optional(constant(static_cast<double>(number))) : std::nullopt;
  });
  return root;
}

std::optional<Graph::Subscript> Graph::subscript(NodeId id) const {
  if (nodes_[id].kind != Kind::member || nodes_[id].index > 0) return std::nullopt;
  std::vector<NodeId> indices;
  for (; nodes_[id].kind == Kind::member; id = nodes_[id].operands[0])
    indices.insert(indices.begin(), nodes_[id].operands[1]);
  return Subscript{nodes_[id].index, std::move(indices)};
}

NodeId Graph::band(std::string_view name, double floor) {
  band_floors_.emplace(name, floor);
  return text(name);
}

std::optional<double> Graph::band_floor(const std::string& text) const {
  const auto found = band_floors_.find(text);
  return found == band_floors_.end() ? std::nullopt : std::optional(found->second);
}

NodeId Graph::rebuild(const Node& node, const std::array<NodeId, 3>& operands) {
  const auto [a, b, c] = operands;
  if (node.kind == Kind::operation) {
    return apply(node.operation, a, node.arity > 1 ? std::optional(b) : std::nullopt,
                 node.arity > 2 ? std::optional(c) : std::nullopt);
  }
  if (node.kind == Kind::statistic) return statistic(static_cast<Statistic>(node.index), a, b);
  Node member = node;
  member.operands = operands;
  const bool has_levels = !nodes_[b].is_literal() && nodes_[b].depends != on_class;
  member.depends = nodes_[a].depends | (nodes_[b].depends & on_class) | (has_levels ? on_levels : 0);
  return intern(member);
}

std::optional<NodeId> Graph::simplify(const Node& node) const {
  const auto [a, b, c] = node.operands;
  switch (node.operation) {
    case Operation::add:
      if (a == zero) return b;
      [[fallthrough]];
    case Operation::subtract: return b == zero ? std::optional(a) : std::nullopt;
    case Operation::multiply:
    case Operation::chain:
      if (a == one) return b;
      [[fallthrough]];
    case Operation::divide:
    case Operation::power: return b == one ? std::optional(a) : std::nullopt;
    case Operation::select: return a == one ? std::optional(b) : a == zero ? std::optional(c) : std::nullopt;
    default: return std::nullopt;
  }
}

NodeId Graph::apply(Operation operation, NodeId a, std::optional<NodeId> b, std::optional<NodeId> c) {
  Node node{.kind = Kind::operation,
            .operation = operation,
            .arity = static_cast<std::uint8_t>(1 + (b ? 1 : 0) + (c ? 1 : 0)),
            .operands = {a, b.value_or(zero), c.value_or(zero)}};
  if (const auto simpler = simplify(node)) return *simpler;
  for (const NodeId input : node.inputs()) node.depends |= nodes_[input].depends;
  node.is_text =
      operation == Operation::select && (nodes_[node.operands[1]].is_text || nodes_[node.operands[2]].is_text);
  if (node.depends != 0) return intern(node);
  return constant(
      fold_constants(operation, {nodes_[a].value, nodes_[node.operands[1]].value, nodes_[node.operands[2]].value}));
}

NodeId Graph::read_as(Kind kind, NodeId id) {
  // A column may also stand in the branches of `if`s. Their tests stay numbers.
  std::unordered_map<NodeId, NodeId> labelled;
  const auto is_leaf = [&](NodeId below) { return !nodes_[below].is(Operation::select); };
  for (const NodeId below : reachable({&id, 1}, is_leaf)) {
    const Node node = nodes_[below];
    if (node.kind == Kind::column) {
      labelled[below] = leaf(kind, node.index);
    } else if (node.kind == Kind::alternative && kind == Kind::label) {
      labelled[below] = leaf(Kind::alternative, as_id);
    } else if (node.is(Operation::select)) {
      labelled[below] =
          apply(Operation::select, node.operands[0], labelled[node.operands[1]], labelled[node.operands[2]]);
    } else {
      labelled[below] = below;
    }
  }
  return labelled[id];
}

std::vector<NodeId> Graph::reachable(std::span<const NodeId> roots, const std::function<bool(NodeId)>& is_leaf) const {
  constexpr std::size_t bits = 64;
  std::vector<std::uint64_t> waiting(roots.empty() ? 0 : std::ranges::max(roots) / bits + 1);
  const auto flag = [](NodeId id) { return std::uint64_t{1} << id % bits; };
  for (const NodeId root : roots) waiting[root / bits] |= flag(root);
  std::vector<NodeId> found;
  for (std::size_t word = waiting.size(); word-- > 0;) {
    while (waiting[word] != 0) {
      const NodeId id = found.emplace_back(static_cast<NodeId>(word * bits + std::bit_width(waiting[word]) - 1));
      waiting[word] ^= flag(id);
      if (is_leaf && is_leaf(id)) continue;
      for (const NodeId input : nodes_[id].inputs()) waiting[input / bits] |= flag(input);
    }
  }
  std::ranges::reverse(found);
  return found;
}

void Graph::rewrite(std::span<NodeId* const> roots, const std::function<std::optional<NodeId>(NodeId)>& replacement) {
  std::vector<NodeId> ids(roots.size());
  std::ranges::transform(roots, ids.begin(), [](const NodeId* root) { return *root; });
  ids = reachable(ids);
  std::vector<NodeId> rebuilt(ids.size());
  const auto image = [&](NodeId id) -> NodeId& { return rebuilt[std::ranges::lower_bound(ids, id) - ids.begin()]; };
  for (std::size_t rank = 0; rank < ids.size(); ++rank) {
    const Node node = nodes_[ids[rank]];
    std::array<NodeId, 3> operands{};
    std::ranges::transform(node.inputs(), operands.begin(), image);
    const std::optional<NodeId> replaced = replacement(ids[rank]);
    rebuilt[rank] = replaced ? *replaced : operands == node.operands ? ids[rank] : rebuild(node, operands);
  }
  for (NodeId* root : roots) *root = image(*root);
}

void Graph::substitute(std::span<NodeId> roots, const std::function<std::optional<NodeId>(Node)>& replacement) {
  std::vector<NodeId*> places;
  for (NodeId& root : roots) places.push_back(&root);
  rewrite(places, [&](NodeId id) { return nodes_[id].arity == 0 ? replacement(nodes_[id]) : std::nullopt; });
}

}  // namespace logsum
