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
    NodeId mark = Graph::zero;           ///< Its rank, its count or its amount.
    std::vector<NodeId> measures;        ///< Expressions of data that a prediction adds up.
    std::map<std::string, NodeId> keys;  ///< Of a good, with those that all goods share.
    std::map<std::string, NodeId> base;  ///< Those, `utility` and `available`, which no scenario changes.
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
    std::string level;  ///< Of the zones in it, if its λ is that level's own.
  };

  /// Where an expression of data varies, in a choice among zones. Anything else is on the side of the trips.
  enum Side : std::uint8_t { nowhere = 0, trips = 1, zones = 2, pairs = trips | zones };

  /// A table with the expressions for its keys. One table is joined in several ways where those differ by alternative,
  /// or in a scenario.
  struct Join {
    std::string name;  ///< As in `JoinedName`.
    std::size_t table;
    std::vector<NodeId> keys;  ///< None for the zones themselves.
    Side side = trips;
  };

  struct Choice {
    const Model::Choice* written;
    bool is_long = false;
    std::vector<NodeId> picks;
    std::optional<NodeId> worst;
    std::vector<Alternative> alternatives;  ///< Unlabelled ones share the last.
    std::optional<std::size_t> outside;
    std::vector<Nest> nests;        ///< Empty, or a tree with the root first and each nest before its members.
    std::optional<NodeId> zone;     ///< The column of the ids, if the alternatives are a table's rows.
    std::optional<NodeId> nest_by;  ///< What groups those. The tree then has one nest, which stands for all.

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
    bool has_totals = false;  ///< Counts then still say how much each situation weighs, and amounts what it spends.

    /// Empty for the model's choice.
    [[nodiscard]] std::string name() const { return outcome != nullptr ? outcome->name : ""; }
    /// The utilities, and then the expressions of the family's keys.
    [[nodiscard]] std::vector<NodeId*> indices();
    /// `when`, and the availabilities.
    [[nodiscard]] std::vector<NodeId*> conditions();
    /// The expressions of what was observed.
    [[nodiscard]] std::vector<NodeId*> observations();
    /// The nests' λ and shares.
    [[nodiscard]] std::vector<NodeId*> constants();
    [[nodiscard]] std::vector<NodeId*> measures();
  };

  Graph graph;
  std::optional<NodeId> keep, weight, frequency;
  std::optional<NodeId> alternative;              ///< A column, as labels,
  std::vector<NodeId> situation, panel, cluster;  ///< like these.
  std::vector<Join> joins;                        ///< Each after those that its keys read.
  std::optional<NodeId> segment;                  ///< What a prediction is broken down by.
  std::optional<NodeId> money;                    ///< The marginal utility of money, for a prediction of surplus.
  std::vector<Part> parts;
  /// With classes, the utility of belonging to one, as an outcome of each person with the key `index`.
  std::optional<Part> membership;
  std::shared_ptr<const Model::Outcome> written_membership;
  std::shared_ptr<const Model::Choice>
      named_goods;                        ///< The model's choice, if the data has named its unlabelled goods.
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
  /// Every other expression that reads data, with the keys that these and the ids need.
  [[nodiscard]] std::vector<NodeId> data_roots() const;
  [[nodiscard]] bool has_draws() const;
  /// Whether a person's likelihood is an average, over draws or classes.
  [[nodiscard]] bool is_mixed() const { return membership || has_draws(); }
};

/// The nests' λ and shares.
std::vector<NodeId*> constants_of(std::vector<Formulas::Nest>& nests);
std::vector<NodeId> values_of(std::span<NodeId* const> places);

/// Expressions of data that a prediction adds to the model's. They must outlive the formulas.
struct Additions {
  std::span<const Model::Named> extras;
  std::span<const Formula> measures;  ///< For each alternative of the model's choice.
  const Formula* segment = nullptr;
};

/// Only with the `table` is it known whether `alternative` is one of its columns.
Formulas compile(const Model& model, const Table* table = nullptr, const Additions& additions = {});

/// The names of those that the likelihood does not use, and which `compile` would refuse.
std::vector<std::string> unused_parameters(const Model& model);

}  // namespace logsum
