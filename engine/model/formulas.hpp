// A model's expressions, parsed into one graph.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/expression/graph.hpp"
#include "engine/families/specification.hpp"
#include "engine/model/model.hpp"
#include "engine/model/scope.hpp"
#include "kernels/draws.hpp"

namespace logsum {

/// It points into the model, which must outlive it.
struct Formulas {
  struct Alternative {
    std::string name;  ///< Empty for the one that stands for all that are unlabelled.
    NodeId id = Graph::zero;
    NodeId available = Graph::one;
    NodeId utility = Graph::zero;
    NodeId mark = Graph::zero;  ///< Its rank or its count.
  };

  struct Member {
    std::size_t index;
    NodeId share = Graph::one;
  };

  struct Nest {
    std::optional<std::size_t> declared;  ///< Its position in the model. The root has none.
    NodeId lambda = Graph::one;
    std::vector<Member> alternatives;
    std::vector<Member> nests;
  };

  struct Choice {
    const Model::Choice* written;
    bool is_long = false;
    std::vector<NodeId> picks;
    std::optional<NodeId> worst;
    std::vector<Alternative> alternatives;  ///< Unlabelled ones share the last.
    std::optional<std::size_t> outside;
    std::vector<Nest> nests;  ///< Empty, or a tree with the root first and each nest before its members.

    [[nodiscard]] bool is_labelled() const { return !alternatives.back().name.empty(); }
    /// For messages.
    [[nodiscard]] std::string name_of(std::size_t which) const {
      return is_labelled() ? "'" + alternatives[which].name + "'" : "an alternative";
    }
    [[nodiscard]] bool has_ranks() const { return written->has(&Model::Alternative::rank); }
    [[nodiscard]] bool has_counts() const { return written->has(&Model::Alternative::count); }
  };

  struct Key {
    FamilyEntry::Key::Type type;
    std::vector<NodeId> nodes;
  };

  /// A factor of the likelihood: the model's choice, or an outcome.
  struct Part {
    const Model::Outcome* outcome = nullptr;
    NodeId when = Graph::one;
    std::optional<Choice> choice;
    std::map<std::string, Key> keys;            ///< Of any other family.
    std::optional<std::size_t> default_family;  ///< The parameter that stands in for a key that is not given.
    bool is_observed = true;                    ///< If not, as in a forecast, nothing reads what was observed.
    bool has_totals = false;                    ///< Counts then still say how much each situation weighs.

    /// Empty for the model's choice.
    [[nodiscard]] std::string name() const { return outcome != nullptr ? outcome->name : ""; }
    /// The utilities, or the expressions of the family's keys.
    [[nodiscard]] std::vector<NodeId*> indices();
    /// `when`, and the availabilities.
    [[nodiscard]] std::vector<NodeId*> conditions();
    /// The expressions of what was observed.
    [[nodiscard]] std::vector<NodeId*> observations();
    /// The nests' λ and shares.
    [[nodiscard]] std::vector<NodeId*> constants();
  };

  Graph graph;
  std::optional<NodeId> keep, weight, frequency;
  std::optional<NodeId> alternative;              ///< A column, as labels,
  std::vector<NodeId> situation, panel, cluster;  ///< like these.
  std::vector<Part> parts;
  /// With classes, the utility of belonging to one, as an outcome of each person with the key `index`.
  std::optional<Part> membership;
  std::shared_ptr<const Model::Outcome> written_membership;
  std::vector<std::size_t> index_counts;  ///< By parameter: 0 unless it is a family.
  std::vector<std::string> names;         ///< Those that `Kind::name` leaves stand for.
  std::vector<kernels::Distribution> draws;
  std::vector<NodeId> definitions;
  std::vector<NodeId> derived;
  std::vector<NodeId> extras;

  // As the model was written, these are the columns that tell rows apart if nothing else does.
  std::vector<std::string> attributes;       ///< Those that indices and their conditions read.
  std::vector<std::string> responses;        ///< Those of what was observed.
  std::map<std::string, Spot> column_spots;  ///< Where each column is first named.

  using Selection = std::vector<NodeId*> (Part::*)();
  /// Those of all parts, and last of the membership.
  [[nodiscard]] std::vector<NodeId*> select(std::initializer_list<Selection> selections);
  [[nodiscard]] std::vector<NodeId> roots(std::initializer_list<Selection> selections) const;
  /// The columns of all ids but the alternatives'.
  [[nodiscard]] std::vector<NodeId> ids() const;
  /// Every other expression that reads data.
  [[nodiscard]] std::vector<NodeId> data_roots() const;
  [[nodiscard]] bool has_draws() const;
  /// Whether a person's likelihood is an average, over draws or classes.
  [[nodiscard]] bool is_mixed() const { return membership || has_draws(); }
};

/// The nests' λ and shares.
std::vector<NodeId*> constants_of(std::vector<Formulas::Nest>& nests);
std::vector<NodeId> values_of(std::span<NodeId* const> places);

/// Only with the `table` is it known whether `alternative` is one of its columns. `extras` are further expressions of
/// data, such as a scenario's.
Formulas compile(const Model& model, const Table* table = nullptr, std::span<const Model::Named> extras = {});

/// The names of those that the likelihood does not use, and which `compile` would refuse.
std::vector<std::string> unused_parameters(const Model& model);

}  // namespace logsum
