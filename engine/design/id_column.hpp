// Telling situations, people, clusters and unlabelled alternatives apart by a column.
#pragma once

#include <bit>
#include <string_view>

#include "engine/design/grouping.hpp"
#include "engine/expression/bind.hpp"

namespace logsum {

class IdColumn {
 public:
  /// `key` names it in messages. With `any_text_is_an_id`, "NA" and the like are not missing values.
  IdColumn(const Binding& binding, NodeId column, std::string_view key, bool any_text_is_an_id = false);

  /// Equal ids have equal keys, and numbers keep their order.
  [[nodiscard]] std::uint64_t key(std::uint32_t row) const {
    constexpr std::uint64_t sign = 1ULL << 63;
    if (binding_.table().label_index(cells_[row])) return std::bit_cast<std::uint64_t>(cells_[row]) | sign;
    const auto number = std::bit_cast<std::uint64_t>(cells_[row] + 0.0);
    return (number & sign) == 0 ? number | sign : ~number;
  }

  /// Refuses a missing id.
  void require(Rows rows) const;
  [[nodiscard]] bool is_missing(std::uint32_t row) const;
  [[nodiscard]] const double* cells() const { return cells_; }
  /// A quick test that the ids are numbers, none missing, each above the one before.
  [[nodiscard]] bool ascends(Rows rows) const;

  /// The first row whose id an earlier one has. `seen` is room to work in.
  [[nodiscard]] std::optional<std::uint32_t> find_repeat(Rows rows, std::vector<std::uint64_t>& seen) const;

 private:
  const Binding& binding_;
  NodeId column_;
  std::string_view key_;
  bool any_text_is_an_id_;
  const double* cells_;
  bool has_codes_;
};

/// An id of one column or several.
class Id {
 public:
  Id(const Binding& binding, std::span<const NodeId> columns, std::string_view key);

  /// Refuses a missing id.
  void require(Rows rows) const;
  /// Where each run of equal ids starts among `rows`, and where the last ends. Refuses a missing id.
  [[nodiscard]] kernels::Buffer<std::uint32_t> runs(Rows rows) const;
  /// Equal ids have equal keys, in the order of the first column and then of the next.
  [[nodiscard]] kernels::Buffer<std::uint64_t> keys(Rows rows) const;

 private:
  std::vector<IdColumn> columns_;
};

}  // namespace logsum
