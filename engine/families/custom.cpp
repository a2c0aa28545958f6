// A log likelihood that is any expression. Its sums of terms, such as the log of a Poisson rate, become indices and run
// on the same products as utilities. Only the formula above them is differentiated row by row.
#include <algorithm>
#include <map>
#include <set>

#include "engine/expression/guards.hpp"
#include "engine/families/formula.hpp"

namespace logsum {
namespace {

using enum Operation;

class Splitter {
 public:
  Splitter(Graph& graph, NodeId root) : graph_(graph), ids_(graph.reachable({&root, 1}, is_atom())) {
    for (const NodeId id : ids_) {
      if (is_atom()(id) || keeps_sum(graph[id])) sums_.insert(id);
    }
    open_shared_sums();
    guards_ = find_guards(graph, root, [&](NodeId id) { return sums_.contains(id); });
    for (const NodeId id : ids_) {
      if (guards_.contains(id) && sums_.contains(id) && graph_[id].kind != Kind::constant) add_index(id);
    }
  }

  [[nodiscard]] const std::vector<Specification::Index>& indices() const { return indices_; }

  /// Minus the formula above the indices.
  NodeId write_loss(Graph& own, std::span<const NodeId> leaves) const {
    std::map<NodeId, NodeId> copies;
    for (const auto& [id, guard] : guards_) {
      const Node& node = graph_[id];
      const auto operand = [&](std::size_t position) {
        return position < node.arity ? std::optional(copies.at(node.operands[position])) : std::nullopt;
      };
      if (node.kind == Kind::constant) {
        copies[id] = own.constant(node.value);
      } else if (sums_.contains(id)) {
        copies[id] = leaves[positions_.at(id)];
      } else {
        copies[id] = own.apply(node.operation, copies.at(node.operands[0]), operand(1), operand(2));
      }
    }
    return own.apply(negate, copies.rbegin()->second);
  }

 private:
  /// Data alone, or a coefficient.
  [[nodiscard]] std::function<bool(NodeId)> is_atom() const {
    return [&graph = graph_](NodeId id) {
      return graph[id].kind != Kind::operation || graph[id].is_data() ||
             (graph[id].depends & (on_data | on_levels)) == 0;
    };
  }

  /// Whether the operation makes a sum of terms out of sums of terms.
  [[nodiscard]] bool keeps_sum(const Node& node) const {
    if (!std::ranges::all_of(node.inputs(), [&](NodeId input) { return sums_.contains(input); })) return false;
    if (node.is(divide)) return is_atom()(node.operands[1]);
    if (node.is(select)) return graph_[node.operands[0]].is_data();
    return node.is(add) || node.is(subtract) || node.is(negate) || node.is(multiply);
  }

  /// In y * rate - exp(rate), the rate is an index anyway. So y * rate is left to the formula, not packed as another.
  void open_shared_sums() {
    std::set<NodeId> shared;
    for (const NodeId id : ids_) {
      if (sums_.contains(id) || graph_[id].is(add) || graph_[id].is(subtract)) continue;
      for (const NodeId input : graph_[id].inputs()) {
        if (sums_.contains(input) && !is_atom()(input)) shared.insert(input);
      }
    }
    for (const NodeId id : ids_) {
      const auto is_above = [&](NodeId input) { return shared.contains(input) || !sums_.contains(input); };
      if (!is_atom()(id) && !shared.contains(id) && std::ranges::any_of(graph_[id].inputs(), is_above)) sums_.erase(id);
    }
  }

  void add_index(NodeId id) {
    positions_[id] = indices_.size();
    indices_.push_back({"the log likelihood", graph_.apply(select, guards_.at(id), id, Graph::zero)});
  }

  Graph& graph_;
  std::vector<NodeId> ids_;
  std::set<NodeId> sums_;
  std::map<NodeId, NodeId> guards_;  ///< Of the formula's nodes, and of the indices below them.
  std::map<NodeId, std::size_t> positions_;
  std::vector<Specification::Index> indices_;
};

Specification specify_custom(OutcomeSource& outcome) {
  Graph& graph = outcome.graph();
  const NodeId root = outcome.expression("log_likelihood");
  if (graph[root].kind == Kind::constant) outcome.refuse_key("log_likelihood", "this is the same number in every row.");
  const Splitter splitter(graph, root);
  const auto loss = [&](Graph& own, std::span<const NodeId> leaves) { return splitter.write_loss(own, leaves); };
  return {std::make_shared<FormulaFamily>(Family::Traits{"custom model"}, graph, splitter.indices(), loss),
          splitter.indices(),
          {{graph.apply(equal, graph.apply(subtract, root, root), Graph::zero), "the log likelihood has no value"}}};
}

}  // namespace

FamilyEntry custom_family() {
  return {"custom", {{"log_likelihood", FamilyEntry::Key::Type::index, "each row's log likelihood"}}, specify_custom};
}

}  // namespace logsum
