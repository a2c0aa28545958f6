#include "engine/design/checks.hpp"

#include <atomic>
#include <bit>

#include "engine/expression/explain.hpp"
#include "kernels/packing.hpp"

namespace logsum {

std::string capitalised(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(text[0]));
  return text;
}

void refuse_missing(const Binding& binding, NodeId root, Rows rows, Offenders offenders, std::string_view purpose) {
  const std::uint32_t row = rows[offenders.first];
  const auto [cause, mend, guard] = explain_missing(binding, root, row);
  std::string advice = capitalised(mend);
  if (!guard.empty() && (purpose == "data.keep" || purpose == "--keep")) {
    advice = fmt::format("Start it with `{} and` to drop such rows, or {}", guard, mend);
  } else if (!guard.empty() && purpose.starts_with("outcomes.") && !purpose.ends_with(".when")) {
    advice = fmt::format("Leave such rows out of the outcome with when = \"{}\", or {}", guard, mend);
  } else if (!guard.empty()) {
    advice = fmt::format("Drop such rows with data.keep = \"{}\", or {}", guard, mend);
  }
  refuse("{}: {}, so {} has no value{}. {}.", binding.table().place(row), cause, purpose, such(offenders.count),
         advice);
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

kernels::Buffer<std::uint64_t> comparable_values(const Binding& binding, NodeId root, Rows rows) {
  const Node& node = binding.graph()[root];
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value + 0.0); };
  if (node.kind == Kind::label && !binding.has_label_codes(node)) {
    const double* cells = binding.cells(node);
    return kernels::tabulate(rows.size(),
                             [&](std::size_t index) { return std::bit_cast<std::uint64_t>(cells[rows[index]]); });
  }
  const auto values = binding.evaluate(root, rows);
  return kernels::tabulate(rows.size(),
                           [&](std::size_t index) { return bits(std::isnan(values[index]) ? NAN : values[index]); });
}

std::vector<NodeId> data_parts(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<NodeId> parts = graph.reachable(roots, [&](NodeId id) { return graph[id].is_data(); });
  std::erase_if(parts, [&](NodeId id) { return !graph[id].is_data() || graph[id].is_literal(); });
  return parts;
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
