// How an outcome's keys become a family and its indices.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/expression/graph.hpp"
#include "engine/families/family.hpp"

namespace logsum {

struct Specification {
  struct Index {
    std::string name;  ///< For messages, such as "the scale".
    NodeId expression;
    bool is_convex = false;  ///< Whether the loss is convex in all such indices together, given the others.
    NodeId available = Graph::one;
    std::vector<NodeId> measures = {};  ///< Further expressions that a prediction needs in its cells.
  };

  /// Where the loss has no value, the first of these that is false or missing says why.
  struct Condition {
    NodeId test;
    std::string problem;
  };

  struct Start {
    NodeId expression;
    double value;
  };
  /// If the parameters of all these expressions start at 0, they are moved to give them these values, in this order.
  using Starts = std::vector<Start>;

  std::shared_ptr<const Family> family;
  std::vector<Index> indices;
  std::vector<Condition> conditions;
  std::vector<Starts> starts;
  std::vector<NodeId> scales;           ///< If such an expression is 1 when its parameters are, their t is against 1.
  std::vector<std::string> suspicions;  ///< What the data has that can keep an estimation from an optimum.
};

/// An outcome's observed levels, in order.
struct Levels {
  std::vector<std::string> names;
  std::vector<double> weights;  ///< Of the rows that have each. Zeros if nothing is observed.
};

/// What a family may ask about the outcome that it is specifying.
class OutcomeSource {
 public:
  virtual ~OutcomeSource() = default;

  virtual Graph& graph() = 0;
  [[nodiscard]] virtual const std::string& name() const = 0;
  /// A key's expressions: none if it is not given. Without observations, as in a forecast, `observed` is 0.
  [[nodiscard]] virtual std::span<const NodeId> expressions(const std::string& key) const = 0;
  /// The member with this number of the family of parameters that stands in for a key that is not given.
  virtual NodeId default_member(std::size_t number) = 0;

  /// Reads `observed` as one of the `levels`. `expected` is their number, if the outcome's other keys tell.
  virtual Levels read_levels(std::optional<std::size_t> expected) = 0;
  /// The weighted standard deviation of `observed`, or NaN without observations.
  [[nodiscard]] virtual double observed_deviation() const = 0;

  [[noreturn]] virtual void refuse_key(const std::string& key, std::string_view problem) const = 0;

  [[nodiscard]] NodeId expression(const std::string& key, NodeId otherwise = Graph::zero) const {
    return expressions(key).empty() ? otherwise : expressions(key)[0];
  }
};

/// A family as `[outcomes.NAME]` names it.
struct FamilyEntry {
  struct Key {
    enum class Type : std::uint8_t {
      index,    ///< An expression of anything.
      indices,  ///< A list of those.
      observed_number,
      observed_level,
      levels,  ///< A list of numbers or texts.
    };

    std::string name;
    Type type;
    std::string purpose = {};  ///< Only a key that must be given has one.
    /// If the key is not given, the family of parameters NAME_suffix stands in for it.
    std::string default_suffix = {};
  };

  std::string name;
  std::vector<Key> keys;
  Specification (*specify)(OutcomeSource&);
};

}  // namespace logsum
