#include "engine/design/id_column.hpp"

#include "engine/design/checks.hpp"
#include "engine/support/hash.hpp"

namespace logsum {

IdColumn::IdColumn(const Binding& binding, NodeId column, std::string_view key, bool any_text_is_an_id)
    : binding_(binding),
      column_(column),
      key_(key),
      any_text_is_an_id_(any_text_is_an_id),
      cells_(binding.cells(binding.graph()[column])),
      has_codes_(binding.has_missing_codes(binding.graph()[column])) {}

bool IdColumn::is_missing(std::uint32_t row) const {
  const Table& table = binding_.table();
  if (has_codes_ && binding_.is_declared_missing(binding_.graph()[column_], cells_[row])) return true;
  const auto label = table.label_index(cells_[row]);
  return label ? !any_text_is_an_id_ && table.marks_missing(table.labels()[*label].text, true)
               : !std::isfinite(cells_[row]);
}

void IdColumn::require(Rows rows) const {
  if (const auto missing = find_offenders(rows.size(), [&](std::size_t index) { return is_missing(rows[index]); }))
    refuse_missing(binding_, column_, rows, missing, key_);
}

bool IdColumn::ascends(Rows rows) const {
  double last = -HUGE_VAL;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (!(cells_[rows[index]] > last)) return false;
    last = cells_[rows[index]];
  }
  return last < HUGE_VAL && !has_codes_;
}

std::optional<std::uint32_t> IdColumn::find_repeat(Rows rows, std::vector<std::uint64_t>& seen) const {
  seen.assign(std::bit_ceil(4 * rows.size()), 0);  // No key is 0.
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const std::uint64_t own = key(rows[index]);
    std::size_t place = mix(0, own) & (seen.size() - 1);
    for (; seen[place] != 0; place = (place + 1) & (seen.size() - 1)) {
      if (seen[place] == own) return rows[index];
    }
    seen[place] = own;
  }
  return std::nullopt;
}

Id::Id(const Binding& binding, std::span<const NodeId> columns, std::string_view key) {
  for (const NodeId column : columns) columns_.emplace_back(binding, column, key);
}

void Id::require(Rows rows) const {
  for (const IdColumn& column : columns_) column.require(rows);
}

kernels::Buffer<std::uint32_t> Id::runs(Rows rows) const {
  kernels::Buffer<std::uint32_t> starts;
  for (const IdColumn& column : columns_) {
    auto own = find_runs(rows.size(), [cells = column.cells(), rows](std::size_t index) {
      return std::bit_cast<std::uint64_t>(cells[rows[index]]);
    });
    if (find_offenders(own.size() - 1, [&](std::size_t run) { return column.is_missing(rows[own[run]]); }))
      column.require(rows);
    starts = starts.empty() ? std::move(own) : joined_runs(starts, own);
  }
  return starts;
}

kernels::Buffer<std::uint64_t> Id::keys(Rows rows) const {
  kernels::Buffer<std::uint64_t> keys;
  for (const IdColumn& column : columns_) {
    auto own = kernels::tabulate(rows.size(), [&](std::size_t index) { return column.key(rows[index]); });
    keys = keys.empty() ? std::move(own) : joined_keys(keys, own);
  }
  return keys;
}

}  // namespace logsum
