#include "engine/design/matching.hpp"

#include <algorithm>
#include <atomic>

#include "engine/expression/explain.hpp"
#include "engine/table/cells.hpp"

namespace logsum {

Matches match_ids(const Binding& binding, NodeId expression, Rows rows, std::span<const double> ids) {
  std::vector<std::pair<double, std::uint32_t>> sorted;
  for (const double id : ids) sorted.emplace_back(id, sorted.size());
  std::ranges::sort(sorted);
  Matches matches{kernels::Buffer<std::uint32_t>(rows.size())};
  std::atomic<bool> are_all_known = true;
  binding.scan(expression, rows, [&](std::size_t position, std::span<const double> values) {
    for (const double value : values) {
      std::size_t low = 0;  // A binary search without branches, which choices would defeat.
      for (std::size_t length = sorted.size(); length > 1; length -= length / 2)
        low += sorted[low + length / 2].first <= value ? length / 2 : 0;
      matches.positions[position++] = sorted[low].first == value ? sorted[low].second : Situations::none;
      if (sorted[low].first != value) are_all_known.store(false, std::memory_order_relaxed);
    }
  });
  if (!are_all_known)
    matches.unmatched =
        find_offenders(rows.size(), [&](std::size_t at) { return matches.positions[at] == Situations::none; });
  return matches;
}

kernels::Buffer<std::uint32_t> match_alternatives(const Binding& binding, const Formulas::Choice& choice,
                                                  NodeId expression, Rows rows, std::string_view key,
                                                  bool may_be_missing) {
  std::vector<double> ids;
  for (const auto& alternative : choice.alternatives) ids.push_back(binding.code(alternative.id));
  Matches matches = match_ids(binding, expression, rows, ids);
  if (matches.unmatched && may_be_missing) {
    const auto values = binding.evaluate(expression, rows);
    matches.unmatched = find_offenders(rows.size(), [&](std::size_t at) {
      return matches.positions[at] == Situations::none && !std::isnan(values[at]) &&
             !spells_missing(binding.text(values[at]));
    });
  } else if (matches.unmatched) {
    require_finite(binding, expression, rows, key);
  }
  if (!matches.unmatched) return std::move(matches.positions);
  const std::uint32_t row = rows[matches.unmatched.first];
  std::vector<std::string> known;
  for (const auto& alternative : choice.written->alternatives) known.push_back(alternative.id.text);
  refuse(
      "{}: {} gives an alternative that the model does not have: {}{}. The ids are {}. Add the alternative, or "
      "drop such rows with data.keep{}.",
      binding.table().place(row), key, describe_cells(binding, expression, row), such(matches.unmatched.count),
      list_of(known), may_be_missing ? ", or list a code for no pick in data.missing" : "");
}

}  // namespace logsum
