#include "engine/prediction/names.hpp"

#include <algorithm>
#include <unordered_map>

#include "engine/table/cells.hpp"

namespace logsum {

ShareNames::ShareNames(const Design& design, const Component& component)
    : situations_(&component.situations()), names_(component.blueprint().levels.names) {
  if (component.family().traits().predicts == Family::Predicts::mean) names_ = {"mean"};
  if (!component.part().choice) return;
  if (situations_->zones) {
    for (const double id : situations_->zones->ids()) names_.push_back(design.binding().text(id));
  } else if (!situations_->is_unlabelled()) {
    for (const Model::Alternative& each : component.part().choice->written->alternatives) names_.push_back(each.name);
  } else if (const auto column = design.formulas().alternative) {
    name_by_ids(design, *column);
  }
}

void ShareNames::name_by_ids(const Design& design, NodeId column) {
  constexpr std::size_t most_names = 1'000'000;
  const Situations& all = *situations_;
  const Table& table = design.binding().table();
  const double* cells = design.binding().cells(design.formulas().graph[column]);
  const auto cell_of = [&](std::size_t entry) { return std::bit_cast<std::uint64_t>(cells[all.rows[entry]]); };
  std::unordered_map<std::uint64_t, std::uint32_t> positions;
  for (std::size_t entry = 0; entry < all.rows.size() && positions.size() <= most_names; ++entry)
    positions.try_emplace(cell_of(entry));
  if (positions.size() > most_names || positions.size() + (all.outside ? all.count : 0) == all.rows.size()) return;

  std::vector<std::tuple<double, std::string, std::uint64_t>> ids;  // Numbers in their order, then texts.
  for (const auto& entry : positions) {
    std::string text = table.text(std::bit_cast<double>(entry.first));
    const double number = exact_number(text).value_or(HUGE_VAL);
    ids.emplace_back(number, std::move(text), entry.first);
  }
  std::ranges::sort(ids);
  if (all.outside) names_.push_back(design.model().choice.alternatives[0].name);
  for (auto& [number, text, cell] : ids) {
    positions[cell] = names_.size();
    names_.push_back(std::move(text));
  }
  by_entry_ = kernels::tabulate(all.rows.size(), [&](std::size_t entry) { return positions.at(cell_of(entry)); });
  for (std::size_t own = 0; all.outside && own < all.count; ++own) by_entry_[all.first[own]] = 0;
}

}  // namespace logsum
