#include "engine/design/checks.hpp"

#include <atomic>

#include "engine/expression/explain.hpp"
#include "kernels/packing.hpp"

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

void require_finite(const Binding& binding, NodeId root, Rows rows, std::string_view purpose) {
  evaluate_finite(binding, root, rows, purpose);
}

kernels::Buffer<std::uint32_t> where_true(const Binding& binding, NodeId root, Rows rows, std::string_view purpose) {
  const kernels::Buffer<kernels::Marks> marks(kernels::chunk_count(rows.size(), kernels::marks_per_word));
  std::atomic<bool> is_missing = false;
  binding.scan(root, rows, [&](std::size_t first, std::span<const double> values) {
    if (!kernels::mark_nonzero(values, &marks[first / kernels::marks_per_word])) is_missing = true;
  });
  if (is_missing) require_finite(binding, root, rows, purpose);
  return kernels::marked_indices(marks);
}

}  // namespace logsum
