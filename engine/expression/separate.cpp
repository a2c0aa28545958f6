#include "engine/expression/separate.hpp"

#include <algorithm>

namespace logsum {
namespace {

using enum Operation;

/// A product with more terms than this stays as it is, so that chained definitions cannot blow up.
constexpr std::size_t most_product_terms = 256;

class Separator {
 public:
  Separator(Graph& graph, std::span<const NodeId> roots) : graph_(graph), forms_(graph.size()), readers_(graph.size()) {
    const std::vector<NodeId> ids = graph.reachable(roots, [&](NodeId id) { return is_atom(graph[id]); });
    for (const NodeId root : roots) ++readers_[root];
    for (const NodeId id : ids) {
      if (is_atom(graph[id])) continue;
      for (const NodeId input : graph[id].inputs()) ++readers_[input];
    }
    for (const NodeId id : ids) forms_[id] = form_of(id);
  }

  /// The last reader takes the form over, so a long sum is built in place.
  Separated take(NodeId id) { return --readers_[id] == 0 ? std::move(forms_[id]) : forms_[id]; }

 private:
  /// A random taste stays one coefficient, however many parameters it has.
  static bool is_atom(const Node& node) {
    const bool is_taste = (node.depends & on_data) == 0 && (node.depends & (on_draws | on_class)) != 0;
    return node.is_data() || node.kind != Kind::operation || is_taste;
  }

  [[nodiscard]] Separated whole(NodeId id) const {
    if (id == Graph::zero) return {};
    if (graph_[id].is_data()) return {{{Graph::one, id}}};
    if ((graph_[id].depends & on_data) == 0) return {{{id, Graph::one}}};
    return {{}, id};
  }

  Separated form_of(NodeId id) {
    const Node node = graph_[id];
    if (is_atom(node)) return whole(id);
    const auto [a, b, c] = node.operands;
    switch (node.operation) {
      case add: return sum(take(a), take(b));
      case subtract: return sum(take(a), negated(take(b)));
      case negate: return negated(take(a));
      case multiply: return product(id, a, b);
      case divide:
        if (graph_[b].is_data())
          return with_columns(take(a), [&, b = b](NodeId x) { return graph_.apply(divide, x, b); });
        if ((graph_[b].depends & on_data) != 0) return whole(id);
        return scaled(id, take(a), [&, b = b](NodeId x) { return graph_.apply(divide, x, b); });
      case select:
        if (graph_[a].depends == on_class) {
          return sum(
              with_coefficients(take(b), [&, a = a](NodeId x) { return graph_.apply(select, a, x, Graph::zero); }),
              with_coefficients(take(c), [&, a = a](NodeId x) { return graph_.apply(select, a, Graph::zero, x); }));
        }
        if (!graph_[a].is_data()) return whole(id);
        return sum(with_columns(take(b), [&, a = a](NodeId x) { return graph_.apply(select, a, x, Graph::zero); }),
                   with_columns(take(c), [&, a = a](NodeId x) { return graph_.apply(select, a, Graph::zero, x); }));
      default: return whole(id);
    }
  }

  Separated product(NodeId id, NodeId a, NodeId b) {
    if (graph_[a].is_data()) std::swap(a, b);
    const auto times = [&](NodeId factor) {
      return [this, factor](NodeId x) { return graph_.apply(multiply, x, factor); };
    };
    if (graph_[b].is_data()) return with_columns(take(a), times(b));
    if ((graph_[a].depends & on_data) == 0) std::swap(a, b);
    if ((graph_[a].depends & on_data) == 0) return whole(id);
    if ((graph_[b].depends & on_data) == 0) return scaled(id, take(a), times(b));

    Separated left = take(a);
    Separated right = take(b);
    if (left.columns.size() > right.columns.size()) std::swap(left, right);
    const std::size_t terms = left.columns.size() * right.columns.size();
    // A scale for each of a few groups may multiply a utility of any length, once.
    const bool is_scaling = left.columns.size() <= 8 && is_linear(right);
    if (left.remainder != Graph::zero || right.remainder != Graph::zero ||
        (terms > most_product_terms && !is_scaling)) {
      return whole(id);
    }
    Separated result;
    for (const auto& [coefficient, column] : left.columns) {
      result = sum(std::move(result), with_coefficients(with_columns(right, times(column)), times(coefficient)));
    }
    return result;
  }

  template <class Change>
  Separated scaled(NodeId id, const Separated& form, const Change& change) {
    return form.columns.size() <= most_product_terms || is_linear(form) ? with_coefficients(form, change) : whole(id);
  }

  [[nodiscard]] bool is_linear(const Separated& form) const {
    return std::ranges::all_of(form.columns,
                               [&](const auto& term) { return graph_[term.first].kind != Kind::operation; });
  }

  Separated sum(Separated a, Separated b) {
    if (a.columns.size() < b.columns.size()) std::swap(a, b);
    for (const auto& [coefficient, column] : b.columns) add_term(a, coefficient, column);
    a.remainder = graph_.apply(add, a.remainder, b.remainder);
    return a;
  }

  void add_term(Separated& form, NodeId coefficient, NodeId column) {
    NodeId& total = form.columns[coefficient];
    total = graph_.apply(add, total, column);
  }

  Separated negated(Separated form) {
    return with_columns(std::move(form), [&](NodeId x) { return graph_.apply(multiply, x, graph_.constant(-1)); });
  }

  template <class Change>
  Separated with_columns(Separated form, const Change& change) {
    for (auto& term : form.columns) term.second = change(term.second);
    if (form.remainder != Graph::zero) form.remainder = change(form.remainder);
    return form;
  }

  template <class Change>
  Separated with_coefficients(const Separated& form, const Change& change) {
    Separated result{{}, form.remainder == Graph::zero ? Graph::zero : change(form.remainder)};
    for (const auto& [coefficient, column] : form.columns) add_term(result, change(coefficient), column);
    return result;
  }

  Graph& graph_;
  std::vector<Separated> forms_;
  std::vector<std::uint32_t> readers_;
};

}  // namespace

std::vector<Separated> separate(Graph& graph, std::span<const NodeId> roots) {
  Separator separator(graph, roots);
  std::vector<Separated> forms;
  for (const NodeId root : roots) forms.push_back(separator.take(root));
  return forms;
}

}  // namespace logsum
