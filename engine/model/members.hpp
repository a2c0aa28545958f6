// A model's parameters with each family expanded into its members.
#pragma once

#include <map>

#include "engine/model/formulas.hpp"

namespace logsum {

/// A value of an index.
struct Level {
  std::string text;
  std::pair<int, double> order;  ///< Alternatives, numbers, bands, and then other texts by their letters.

  bool operator==(const Level&) const = default;
  auto operator<=>(const Level& other) const { return std::tie(order, text) <=> std::tie(other.order, other.text); }
};

/// A level from the text of a number, a band or a label.
Level level_of(const Graph& graph, std::string text);
/// That of a constant, a text or an alternative's name.
Level level_of(const Formulas& formulas, NodeId literal);

/// Such as "b_owner[2,1]".
std::string member_name(const std::string& family, std::span<const std::string> levels);

/// Whether these are the levels of the family's base, in which * stands for any level.
bool is_base(const Model::Parameter& family, std::span<const std::string> levels);

class Members {
 public:
  /// With `is_closed`, a family whose members an estimation has found gets no others.
  Members(const Model& model, Formulas& formulas, bool is_closed);

  [[nodiscard]] Graph& graph() { return graph_; }

  /// Records that a subscript takes these levels where its indices have these values. Returns false if the family is
  /// closed to them.
  bool add(NodeId subscript, std::vector<Level> levels, std::vector<double> values);
  /// For work without data: records that each subscript may be any known member of its family.
  void add_known(std::span<const NodeId> roots);
  /// The names of a family's members so far.
  [[nodiscard]] std::vector<std::string> names(std::size_t family) const;

  /// Numbers the members, and replaces each subscript below the places with the sum of member × dummy.
  void expand(std::span<NodeId* const> places);

  // These need `expand`.
  [[nodiscard]] const std::vector<Model::Parameter>& parameters() const { return parameters_; }
  /// By declared parameter, in order. None unless it is a family.
  [[nodiscard]] std::vector<std::vector<std::string>> levels(std::size_t family) const;
  /// Sets of members that differ only in their class, each in the order of the classes.
  [[nodiscard]] std::vector<std::vector<std::size_t>> by_class() const;
  /// An expression of parameters, or one for each level that its free indices can take.
  [[nodiscard]] std::vector<std::pair<std::string, NodeId>> instances(const Model::Named& named, NodeId expression);

 private:
  using Key = std::vector<std::wstring>;

  struct Member {
    std::vector<Level> levels;
    std::size_t parameter = 0;
  };

  void list(std::size_t family);
  NodeId sum_of_members(NodeId subscript);
  NodeId instance(NodeId expression, const std::map<NodeId, Level>& levels);
  [[nodiscard]] std::vector<const Member*> ordered(std::size_t family) const;

  const Model& model_;
  Formulas& formulas_;
  Graph& graph_;
  bool is_closed_;
  std::vector<std::map<Key, Member>> families_;                     ///< By declared parameter.
  std::map<NodeId, std::map<std::vector<double>, Key>> sightings_;  ///< By subscript, and the values of its indices.
  std::vector<std::size_t> first_;  ///< Where each declared parameter, or its members, start among all.
  std::vector<Model::Parameter> parameters_;
};

}  // namespace logsum
