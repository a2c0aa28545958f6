#include "engine/design/arranger.hpp"

#include <algorithm>

#include "engine/model/joins.hpp"
#include "kernels/packing.hpp"

namespace logsum {
namespace {

using Part = Arrangement::Part;

constexpr double most_block_cells = 1 << 16;  // Half a megabyte, which a core's own cache holds.
constexpr std::size_t least_ragged_set = 12;
constexpr std::size_t least_lone_entries = 256;  // Fewer are copied to join others, not left in place as a block.

}  // namespace

/// A block of one set needs no copy of the zones' columns, and none of a trip's values for each zone. But each block
/// costs a little, and goes over the Hessian once, which the members of a large family make dear.
static std::size_t sets_in_block(const Zones& zones, const Terms& terms) {
  constexpr std::size_t least_cells = 1024;
  constexpr std::size_t levels_per_set = 16;
  constexpr std::size_t most_sets = 64;
  std::size_t levels = 0;
  for (const Lookup& lookup : terms.indices[0].lookups) {
    const NodeId index = lookup.index();
    if (side_of(zones.formulas(), zones.formulas().graph, {&index, 1}) != Formulas::trips) levels += lookup.size();
  }
  const std::size_t for_hessian = terms.nesting.nests.empty() ? std::min(most_sets, levels / levels_per_set) : 0;
  return std::max({std::size_t{1}, least_cells / zones.width(), for_hessian});
}

bool has_ragged_blocks(const Blueprint& blueprint) {
  const Situations& situations = *blueprint.situations;
  if (situations.zones) return true;
  return blueprint.specification.family->traits().is_plain_logit && situations.is_unlabelled() && !situations.outside &&
         situations.rows.size() >= least_ragged_set * situations.count;
}

Arranger::Arranger(const Situations& situations, const Terms& terms, BlockStyle style)
    : all_(situations),
      is_ragged_(style.is_ragged),
      alternatives_(terms.indices.size()),
      block_rows_(most_block_rows / (style.is_sorted ? 2 : 1)) {
  for (const Terms::IndexTerms& alternative : terms.indices)
    cells_per_situation_ += static_cast<double>(alternative.width() + alternative.inputs.size() + 1);
  if (all_.zones) most_zone_sets_ = sets_in_block(*all_.zones, terms);
  if (all_.is_long())
    cells_per_situation_ *= static_cast<double>(all_.rows.size()) / static_cast<double>(all_.count * alternatives_);
  while (block_rows_ > (is_ragged_ ? 1 : kernels::line_lanes) &&
         static_cast<double>(block_rows_) * cells_per_situation_ > most_block_cells / (is_ragged_ ? 2 : 1))
    block_rows_ /= 2;
}

/// Whether most of a block's slots would be empty, so that its cost would not follow the rows present.
bool Arranger::is_wasteful(std::span<const std::uint32_t> situations) const {
  if (!all_.is_long() || situations.size() <= kernels::line_lanes) return false;
  std::size_t entries = 0;
  std::size_t slots = 0;
  std::vector<bool> seen(all_.alternative.empty() ? 0 : alternatives_);
  for (const std::uint32_t situation : situations) {
    entries += all_.entries(situation);
    if (seen.empty()) slots = std::max(slots, all_.entries(situation));
    for (std::size_t entry = all_.first[situation]; !seen.empty() && entry < all_.first[situation + 1]; ++entry) {
      slots += seen[all_.alternative[entry]] ? 0 : 1;
      seen[all_.alternative[entry]] = true;
    }
  }
  return slots * situations.size() > 2 * entries;
}

std::size_t Arranger::cut(std::span<const std::uint32_t> situations) const {
  std::size_t count = std::min(block_rows_, situations.size());
  if (!is_ragged_) {
    while (is_wasteful(situations.first(count))) count = kernels::round_up(count / 2);
    return count;
  }
  for (std::size_t taken = 1, sets = 1; all_.zones && taken < count; ++taken) {
    if (!all_.zones->share_a_set(situations[taken - 1], situations[taken]) && ++sets > most_zone_sets_) return taken;
  }
  for (std::size_t taken = 1; taken < count; ++taken) {
    const bool is_lone = all_.entries(situations[taken - 1]) >= least_lone_entries;
    if (is_lone && situations[taken - 1] + 1 != situations[taken]) return taken;
  }
  return count;
}

Arrangement Arranger::arrange(std::span<const std::uint32_t> situations, kernels::Arena& arena) const {
  Arrangement block{Rows(situations).padded(arena).listed(arena)};
  if (all_.zones) {
    arrange_zones(block, situations, arena);
  } else if (!all_.is_long()) {
    arrange_wide(block, arena);
  } else if (!all_.alternative.empty()) {
    arrange_labelled(block, arena);
  } else if (is_ragged_) {
    arrange_ragged(block, situations, arena);
  } else {
    arrange_unlabelled(block, arena);
  }
  return block;
}

void Arranger::arrange_wide(Arrangement& block, kernels::Arena& arena) const {
  const std::span rows(arena.allocate<std::uint32_t>(block.situations.size()), block.situations.size());
  std::ranges::transform(block.situations, rows.begin(), [&](std::uint32_t situation) { return all_.rows[situation]; });
  block.parts = {arena.allocate<Part>(alternatives_), alternatives_};
  for (std::size_t alternative = 0; alternative < alternatives_; ++alternative)
    block.parts[alternative] = {alternative, 1, rows};
}

void Arranger::arrange_labelled(Arrangement& block, kernels::Arena& arena) const {
  const std::size_t rows = block.situations.size();
  auto** rows_of = arena.filled<std::uint32_t*>(alternatives_, nullptr);
  auto** offset_of = arena.allocate<double*>(alternatives_);
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::uint32_t situation = block.situations[row];
    for (std::size_t entry = all_.first[situation]; entry < all_.first[situation + 1]; ++entry) {
      const std::uint32_t alternative = all_.alternative[entry];
      if (rows_of[alternative] == nullptr) {
        rows_of[alternative] = arena.filled(rows, all_.rows[entry]);
        offset_of[alternative] = arena.filled(rows, Arrangement::closed);
        ++count;
      }
      rows_of[alternative][row] = all_.rows[entry];
      offset_of[alternative][row] = 0;
    }
  }
  block.parts = {arena.allocate<Part>(count), count};
  for (std::size_t alternative = 0, next = 0; next < count; ++alternative) {
    if (rows_of[alternative] != nullptr)
      block.parts[next++] = {alternative, 1, {rows_of[alternative], rows}, offset_of[alternative]};
  }
}

void Arranger::arrange_unlabelled(Arrangement& block, kernels::Arena& arena) const {
  const std::size_t rows = block.situations.size();
  std::size_t slots = 0;
  for (const std::uint32_t situation : block.situations) slots = std::max(slots, all_.entries(situation));
  auto* cells = arena.allocate<std::uint32_t>(slots * rows);
  double* offset = arena.allocate(slots * rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const Rows present = all_.rows_of(block.situations[row]);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      cells[slot * rows + row] = present[std::min(slot, present.size() - 1)];
      offset[slot * rows + row] = slot < present.size() ? 0 : Arrangement::closed;
    }
  }
  // An outside alternative is the first index and the first slot, in a part of its own.
  const std::size_t outside = all_.outside ? 1 : 0;
  block.parts = {arena.filled(1 + outside, Part{0, 1, {cells, rows}}), 1 + outside};
  block.parts[outside] = {
      outside, slots - outside, {cells + outside * rows, (slots - outside) * rows}, offset + outside * rows};
}

void Arranger::arrange_zones(Arrangement& block, std::span<const std::uint32_t> situations,
                             kernels::Arena& arena) const {
  const Zones& zones = *all_.zones;
  auto* trips = arena.allocate<std::uint32_t>(situations.size());
  auto* shared_sets = arena.allocate<std::uint32_t>(situations.size());
  auto* starts = arena.filled<std::uint32_t>(situations.size() + 1, 0);
  std::uint32_t sets = 0;
  for (std::size_t row = 0; row < situations.size(); ++row) {
    if (row == 0 || !zones.share_a_set(situations[row - 1], situations[row])) {
      trips[sets++] = all_.rows[situations[row]];
      starts[sets] = sets * zones.width();
    }
    shared_sets[row] = sets - 1;
  }
  block.starts = {starts, sets + 1};
  block.shared_sets = {shared_sets, situations.size()};
  block.zones = {{trips, sets}, zones.width(), kernels::round_up(starts[sets], block.situations.size())};
  block.parts = {arena.filled(1, Part{0, block.zones.cells / block.situations.size()}), 1};
  if (!zones.is_sampled()) return;
  auto* slots = arena.allocate<std::uint32_t>(starts[sets]);
  for (std::size_t set = 0; set < sets; ++set)
    zones.draw_sample(trips[set], all_.chosen[situations[set]], slots + starts[set], arena);
  block.zones.slots = slots;
}

/// Neighbouring situations are padded with the entries around them, from the start of a cache line. Their cells are
/// then a stretch of the table's own columns, if the file has them in order.
void Arranger::arrange_ragged(Arrangement& block, std::span<const std::uint32_t> situations,
                              kernels::Arena& arena) const {
  const std::size_t first = all_.first[situations[0]];
  const std::size_t lead = std::min<std::size_t>(first, all_.rows[first] % kernels::line_lanes);
  const std::span starts(arena.allocate<std::uint32_t>(situations.size() + 1), situations.size() + 1);
  starts[0] = static_cast<std::uint32_t>(lead);
  for (std::size_t row = 0; row < situations.size(); ++row)
    starts[row + 1] = starts[row] + static_cast<std::uint32_t>(all_.entries(situations[row]));
  const std::size_t cells = kernels::round_up(starts.back(), block.situations.size());

  Part part{0, cells / block.situations.size()};
  if (first - lead + cells <= all_.rows.size() && kernels::are_consecutive(situations)) {
    part.rows = all_.rows.subspan(first - lead, cells);
  } else {
    auto* joined = arena.filled(cells, all_.rows[first]);
    for (std::size_t row = 0; row < situations.size(); ++row)
      std::ranges::copy(all_.rows_of(situations[row]).listed(arena), joined + starts[row]);
    part.rows = {joined, cells};
  }
  block.parts = {arena.filled(1, part), 1};
  block.starts = starts;
}

}  // namespace logsum
