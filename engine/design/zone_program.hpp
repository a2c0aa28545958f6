// Evaluating expressions of data for trips and zones, straight from the zones' columns and the skims' rows.
#pragma once

#include "engine/design/zones.hpp"

namespace logsum {

/// What depends on the zone alone is computed once, and what depends on the trip alone once for each set.
class ZoneProgram {
 public:
  /// The sets that it runs on may have this much padding.
  static constexpr std::size_t most_padding = 256;

  ZoneProgram(const Zones& zones, const Binding& binding, std::span<const NodeId> outputs);

  /// The padding holds values that some cell has too.
  std::span<const Operand> run(const ZoneSets& sets, kernels::Arena& arena) const;

 private:
  struct OfZones {
    kernels::Buffer<double> values;  ///< By slot, and padded.
    bool is_finite;
  };

  struct OfPairs {
    const JoinedData::Pairs* pairs;
    kernels::Buffer<KeyIndex::Code> codes;  ///< By slot.
    bool is_in_order;                       ///< A trip's cells are a run of the table's rows.
  };

  /// Where an input comes from.
  struct Source {
    Formulas::Side side;
    std::size_t position;
  };

  [[nodiscard]] OfZones evaluate_on_zones(NodeId root) const;
  [[nodiscard]] OfPairs find_pairs(const Node& leaf) const;
  static Operand load(const Operand& of_trips, const ZoneSets& sets, kernels::Arena& arena);
  static Operand load(const OfZones& column, const ZoneSets& sets, kernels::Arena& arena);
  Operand load(const OfPairs& column, const Node& leaf, const ZoneSets& sets, kernels::Arena& arena) const;

  const Zones& zones_;
  const Binding& binding_;
  Program of_cells_;
  Program of_trips_;
  std::vector<OfZones> of_zones_;
  std::vector<OfPairs> of_pairs_;
  std::vector<Source> sources_;  ///< By input of `of_cells_`.
};

}  // namespace logsum
