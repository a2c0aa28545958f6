// All of a model's expressions as one graph, in which equal subexpressions are one node.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "kernels/elementwise.hpp"

namespace logsum {

using kernels::Operation;

/// A node's operands have smaller ids, so ascending order evaluates any graph without recursion.
using NodeId = std::uint32_t;

enum class Kind : std::uint8_t {
  constant,
  text,
  column,   ///< A column's numbers.
  label,    ///< A column's numbers and texts, fit only to be tested for equality.
  date,     ///< A column's dates, fit only to be compared with a date.
  ordinal,  ///< A column's numbers or dates, fit only to be compared with another's.
  parameter,
  draw,
  latent_class,  ///< Its number, from 1.
  operation,
  // These are gone by the time that anything is evaluated.
  member,       ///< A family of parameters, or a part of one, with one more index.
  alternative,  ///< The built-in name, read as its `AlternativeAs`.
  name,         ///< An alternative's name, as an index.
  stage,
  statistic,  ///< Of its operands, over the draws and classes.
};

enum class Statistic : std::uint8_t { mean, deviation, quantile, correlation };

enum AlternativeAs : std::uint8_t { as_number, as_id, as_name };

/// Bits for what a node's value depends on.
enum Dependence : std::uint8_t {
  on_data = 1,
  on_parameters = 2,
  on_draws = 4,
  on_levels = 8,  ///< Of an index that is not constant.
  on_stage = 16,
  on_class = 32,
  on_statistics = 64,
};

struct Node {
  Kind kind = Kind::constant;
  Operation operation = Operation::add;
  std::uint8_t depends = 0;
  std::uint8_t arity = 0;
  bool is_text = false;     ///< A text, or an `if` that may give one.
  std::uint32_t index = 0;  ///< Of the text, column, parameter, draw or name. In a member, the indices still to come.
  std::array<NodeId, 3> operands{};
  double value = 0;  ///< Of a constant.

  [[nodiscard]] std::span<const NodeId> inputs() const { return {operands.data(), arity}; }
  [[nodiscard]] bool is(Operation wanted) const { return kind == Kind::operation && operation == wanted; }
  [[nodiscard]] bool reads_cell() const { return kind >= Kind::column && kind <= Kind::ordinal; }
  /// Whether it is the same level in every row.
  [[nodiscard]] bool is_literal() const { return kind == Kind::constant || kind == Kind::text || kind == Kind::name; }
  [[nodiscard]] bool is_data() const { return (depends & ~on_data) == 0; }
};

class Graph {
 public:
  static constexpr NodeId zero = 0;
  static constexpr NodeId one = 1;
  static constexpr std::size_t max_nodes = 5'000'000;

  Graph();

  [[nodiscard]] const Node& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] std::size_t size() const { return nodes_.size(); }
  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

  NodeId constant(double value);
  NodeId text(std::string_view text);
  NodeId column(std::string_view name);
  /// Any other kind of leaf.
  NodeId leaf(Kind kind, std::size_t index);
  /// `family[indices]`, where `family` is a parameter.
  NodeId member(NodeId family, std::span<const NodeId> indices);

  /// `second` is a quantile's probability, or what `first` is correlated with.
  NodeId statistic(Statistic which, NodeId first, NodeId second);
  /// The expression in the class with this number.
  NodeId in_class(NodeId root, std::size_t number);

  struct Subscript {
    std::size_t family;
    std::vector<NodeId> indices;
  };
  /// What `member` was given, if it gave this node.
  [[nodiscard]] std::optional<Subscript> subscript(NodeId id) const;

  /// A text that names a band of numbers from `floor` up, by which it is sorted.
  NodeId band(std::string_view text, double floor);
  [[nodiscard]] std::optional<double> band_floor(const std::string& text) const;

  /// Folds constants and drops a factor of 1 or a term of 0. It keeps 0 * x, which is missing where x is.
  NodeId apply(Operation operation, NodeId a, std::optional<NodeId> b = {}, std::optional<NodeId> c = {});

  /// The node with its columns read as labels, dates or ordinals.
  NodeId read_as(Kind kind, NodeId id);
  /// The node as an operand of an equality test: a column gives its texts as well as its numbers.
  NodeId as_label(NodeId id) { return read_as(Kind::label, id); }

  /// The nodes that `roots` need, ascending. It does not look below a node that `is_leaf` accepts.
  [[nodiscard]] std::vector<NodeId> reachable(std::span<const NodeId> roots,
                                              const std::function<bool(NodeId)>& is_leaf = {}) const;

  /// Rebuilds `roots` in place, with each node for which `replacement` gives another replaced by it.
  void rewrite(std::span<NodeId* const> roots, const std::function<std::optional<NodeId>(NodeId)>& replacement);
  /// The same for leaves alone.
  void substitute(std::span<NodeId> roots, const std::function<std::optional<NodeId>(Node)>& replacement);

 private:
  static constexpr NodeId vacant = ~NodeId{0};
  /// A place in the hash table of nodes. Its hash spares a look at most nodes that differ.
  struct Slot {
    std::uint32_t hash = 0;
    NodeId id = vacant;
  };

  NodeId intern(const Node& node);
  NodeId rebuild(const Node& node, const std::array<NodeId, 3>& operands);
  /// Where the node's id is kept. It is vacant if the node is new.
  NodeId& home_of(const Node& node);
  Slot& slot_of(std::uint32_t hash, const Node& node);
  void grow();
  [[nodiscard]] std::optional<NodeId> simplify(const Node& node) const;

  std::vector<Node> nodes_;
  /// For each node, the first to have it as its newest operand. Most derivatives are found here, in the cache.
  std::vector<NodeId> first_readers_;
  std::vector<Slot> slots_;  ///< All other nodes.
  std::vector<std::string> columns_;
  std::vector<std::string> texts_;
  std::unordered_map<std::string, double> band_floors_;
  std::unordered_map<std::string, std::uint32_t> column_indices_;
  std::unordered_map<std::string, std::uint32_t> text_indices_;
};

}  // namespace logsum
