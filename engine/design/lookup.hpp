// Finding a row's term among the many of a large family of parameters, without testing each member's dummy.
#pragma once

#include <bit>
#include <map>
#include <vector>

#include "engine/expression/graph.hpp"

namespace logsum {

/// A coefficient times a column.
struct Term {
  std::size_t coordinate;
  NodeId column;
  std::vector<NodeId> factors;  ///< Whose product is the column.
  bool is_looked_up = false;
};

/// Terms that differ only in the level at which one dummy is 1: `index == level`, times the same other factors.
class Lookup {
 public:
  static constexpr std::uint32_t none = UINT32_MAX;

  /// `levels` has the position of each level's term.
  Lookup(NodeId index, std::vector<NodeId> factors, const std::map<double, std::uint32_t>& levels);

  [[nodiscard]] NodeId index() const { return index_; }
  [[nodiscard]] std::span<const NodeId> factors() const { return factors_; }
  [[nodiscard]] std::size_t size() const { return terms_.size(); }
  [[nodiscard]] std::uint32_t term(std::uint32_t level) const { return terms_[level]; }

  /// The rank of a value among the levels, or `none`.
  [[nodiscard]] std::uint32_t level_of(double value) const { return slots_[slot_of(value)].level; }

 private:
  struct Slot {
    double value = 0;
    std::uint32_t level = none;
  };

  [[nodiscard]] std::size_t slot_of(double value) const {
    std::size_t slot = std::rotl(std::bit_cast<std::uint64_t>(value + 0.0), 32) * 0x9E3779B97F4A7C15 >> shift_;
    while (slots_[slot].level != none && slots_[slot].value != value) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  NodeId index_;
  std::vector<NodeId> factors_;
  std::vector<std::uint32_t> terms_;
  std::vector<Slot> slots_;
  int shift_;
};

/// Those with enough levels to be worth it. It marks their terms.
std::vector<Lookup> find_lookups(const Graph& graph, std::span<Term> terms);

}  // namespace logsum
