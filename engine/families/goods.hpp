// How a choice of amounts becomes families and their indices, and how it is forecast.
#pragma once

#include <map>

#include "engine/families/specification.hpp"

namespace logsum {

/// What a family of amounts may ask about the choice that it is specifying.
class GoodsSource {
 public:
  /// A good's expressions by key: `utility`, `available`, and those of the family that the model gives.
  using Keys = std::map<std::string, NodeId>;

  struct Good {
    std::string name;  ///< For messages.
    bool is_outside;
    Keys keys;
    Keys base;  ///< The same before any scenario, with the `amount` if the data has amounts.
  };

  struct Needs {
    bool likelihood = false;
    bool forecast = false;
    bool surplus = false;
  };

  virtual ~GoodsSource() = default;

  virtual Graph& graph() = 0;
  [[nodiscard]] virtual std::span<const Good> goods() const = 0;
  [[nodiscard]] virtual Needs needs() const = 0;

  /// A column that has, in each of a situation's rows, the sum of an expression of data for each good.
  virtual NodeId sum(std::span<const NodeId> by_good, const std::string& name) = 0;
  /// In how many rows an expression of data is true for the good.
  [[nodiscard]] virtual std::size_t count(std::size_t good, NodeId test) const = 0;
  /// Refuses the rows in which the test is not true for the good. The message shows the cells of `shown`.
  virtual void require(std::size_t good, NodeId test, NodeId shown, std::string_view problem) const = 0;
  /// Refuses a situation in whose rows the data of an expression differs.
  virtual void require_constant(NodeId expression, std::string_view key) const = 0;
  /// Records what was observed. The marks are what blocks hold, and are positive where a good is consumed.
  virtual void observe(std::span<const NodeId> amounts, std::span<const NodeId> marks) = 0;
  /// The declared parameters of an expression that are not fixed, or their members.
  [[nodiscard]] virtual std::vector<NodeId> free_parameters(NodeId expression) const = 0;
  [[noreturn]] virtual void refuse_model(std::string_view problem) const = 0;
};

/// The family of alternatives that have an `amount`.
struct GoodsEntry {
  struct Key {
    std::string name;
    bool is_data;  ///< It can have no parameters.
  };

  std::string name;            ///< Of its section in a model file.
  std::vector<Key> of_good;    ///< Besides `amount`.
  std::vector<Key> of_choice;  ///< In that section.
  /// The likelihood is the product of these. The first forecasts, from its measures.
  std::vector<Specification> (*specify)(GoodsSource&);
};

const GoodsEntry& goods_family();

}  // namespace logsum
