#include "engine/design/checks.hpp"

#include <bit>

#include "engine/expression/explain.hpp"
#include "engine/table/cells.hpp"

namespace logsum {

void refuse_missing(const Binding& binding, NodeId root, Rows rows, Offenders offenders, std::string_view purpose) {
  const std::uint32_t row = rows[offenders.first];
  const auto [cause, advice] = explain_missing(binding, root, row);
  refuse("{}: {}, so {} has no value{}. {}", binding.table().place(row), cause, purpose, such(offenders.count), advice);
}

kernels::Buffer<double> evaluate_finite(const Binding& binding, NodeId root, Rows rows, std::string_view purpose) {
  kernels::Buffer<double> values = binding.evaluate(root, rows);
  if (const auto missing =
          find_offenders(rows.size(), [&](std::size_t index) { return !std::isfinite(values[index]); })) {
    refuse_missing(binding, root, rows, missing, purpose);
  }
  return values;
}

kernels::Buffer<std::uint64_t> id_keys(const Binding& binding, NodeId column, Rows rows, std::string_view purpose,
                                       bool any_text_is_an_id) {
  const Table& table = binding.table();
  const Node leaf = binding.graph()[column];
  const bool has_codes = binding.has_missing_codes(leaf);
  kernels::Buffer<std::uint64_t> keys(rows.size());
  const auto missing = find_offenders(rows.size(), [&](std::size_t index) {
    const double cell = binding.cell(leaf, rows[index]);
    const auto bits = std::bit_cast<std::uint64_t>(cell + 0.0);
    const auto label = table.label_index(cell);
    keys[index] = label ? std::bit_cast<std::uint64_t>(cell) | 1ULL << 63 : bits >> 63 == 0 ? bits | 1ULL << 63 : ~bits;
    if (has_codes && binding.is_declared_missing(leaf, cell)) return true;
    return label ? !any_text_is_an_id && spells_missing(table.labels()[*label].text) : !std::isfinite(cell);
  });
  if (missing) refuse_missing(binding, column, rows, missing, purpose);
  return keys;
}

}  // namespace logsum
