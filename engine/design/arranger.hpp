// Which situations make a block, and which of the table's rows goes in each of its cells.
#pragma once

#include <limits>

#include "engine/design/situations.hpp"
#include "engine/design/terms.hpp"

namespace logsum {

struct Arrangement {
  /// The offset of a utility whose alternative is unavailable.
  static constexpr double closed = -std::numeric_limits<double>::infinity();
  /// A future group. Its cells run over its slots and the block's rows.
  struct Part {
    std::size_t index = 0;
    std::size_t slots = 1;
    Rows rows;                 ///< The table's; any valid one where the data has none.
    double* offset = nullptr;  ///< `closed` where it has none. Null if it has all.
  };

  std::span<const std::uint32_t> situations;  ///< One for each row, with the last repeated as padding.
  std::span<Part> parts;
  std::span<const std::uint32_t> starts;       ///< As in `kernels::Block`,
  std::span<const std::uint32_t> shared_sets;  ///< like these.
  ZoneSets zones;                              ///< In place of the part's rows, among zones.
};

/// Whether the choice sets are zones, or are large and unlabelled with a family that can read them end to end.
bool has_ragged_blocks(const Blueprint& blueprint);

/// How a component's blocks are to be made.
struct BlockStyle {
  bool keeps_levels = false;  ///< Generic terms are stored as they are, so that logsums are right.
  bool is_sorted = false;     ///< By their zeros. Blocks are then shorter, so that each mixes fewer patterns of zeros.
  bool is_ragged = false;
};

class Arranger {
 public:
  static constexpr std::size_t most_block_rows = 256;

  Arranger(const Situations& situations, const Terms& terms, BlockStyle style);

  /// The situations in a full block.
  [[nodiscard]] std::size_t block_rows() const { return block_rows_; }
  /// At most, on average.
  [[nodiscard]] double cells_per_situation() const { return cells_per_situation_; }

  /// How many of these situations make the next block.
  [[nodiscard]] std::size_t cut(std::span<const std::uint32_t> situations) const;
  [[nodiscard]] Arrangement arrange(std::span<const std::uint32_t> situations, kernels::Arena& arena) const;

 private:
  [[nodiscard]] bool is_wasteful(std::span<const std::uint32_t> situations) const;
  void arrange_wide(Arrangement& block, kernels::Arena& arena) const;
  void arrange_labelled(Arrangement& block, kernels::Arena& arena) const;
  void arrange_unlabelled(Arrangement& block, kernels::Arena& arena) const;
  void arrange_ragged(Arrangement& block, std::span<const std::uint32_t> situations, kernels::Arena& arena) const;

  void arrange_zones(Arrangement& block, std::span<const std::uint32_t> situations, kernels::Arena& arena) const;

  const Situations& all_;
  bool is_ragged_;
  std::size_t alternatives_;
  double cells_per_situation_ = 0;
  std::size_t block_rows_;
  std::size_t most_zone_sets_ = 1;
};

}  // namespace logsum
