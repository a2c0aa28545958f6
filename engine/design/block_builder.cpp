#include "engine/design/block_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/support/hash.hpp"
#include "kernels/levels.hpp"

namespace logsum {

using kernels::Content;

namespace {

constexpr std::uint32_t nowhere = UINT32_MAX;

}  // namespace

Packer::Builder::Builder(const Packer& packer, std::span<const std::uint32_t> situations, kernels::Arena& scratch,
                         kernels::Arena& storage)
    : packer_(packer),
      all_(packer.situations_),
      own_(situations),
      arrangement_(packer.arranger_.arrange(situations, scratch)),
      rows_(arrangement_.situations.size()),
      scratch_(scratch),
      storage_(storage) {}

PackedBlock Packer::Builder::build(std::span<const double> weights) {
  const kernels::Stretch room = storage_.room();
  const std::size_t used = storage_.used();
  Part* kept = scratch_.allocate<Part>(arrangement_.parts.size());
  if (!all_.is_long()) run(arrangement_.parts[0]);
  for (const Arrangement::Part& arranged : arrangement_.parts) {
    if (all_.is_long()) run(arranged);
    Part& part = kept[parts_.size()] = {arranged};
    if (!open(part)) continue;
    evaluate(part);
    parts_ = {kept, parts_.size() + 1};
  }
  if (parts_.empty()) throw Unpackable{};
  subtract_common_levels();

  PackedBlock block;
  block.rows = rows_;
  block.situations = own_;
  block.starts = storage_.copy(arrangement_.starts);
  block.shared_sets = arrangement_.shared_sets;
  block.remainder_key = remainder_key_;
  store_groups(block);
  store_rows(block, weights);
  if (all_.zones) return block;
  plan_hessian(block);
  block.bytes = storage_.used() - used;
  for (const kernels::Stretch column : memory_) block.bytes += column.size();
  if (storage_.used() - used <= room.size()) memory_.push_back(room.first(storage_.used() - used));
  block.memory = storage_.copy(memory_);
  return block;
}

void Packer::Builder::run(const Arrangement::Part& part) {
  if (std::exchange(cells_, part.slots * rows_) != part.slots * rows_) ones_ = {};
  results_ = packer_.zone_program_ ? packer_.zone_program_->run(arrangement_.zones, scratch_)
                                   : packer_.binding_.run(packer_.programs_[part.index], part.rows, scratch_);
  outputs_ = scratch_.filled(results_.size(), Output{});
}

Packer::Builder::Output& Packer::Builder::output(std::size_t position) {
  Output& known = outputs_[position];
  if (known.values == nullptr) {
    const Operand& result = results_[position];
    known.is_borrowed = result.is_borrowed;
    known.content = kernels::classify(result.values, result.uniform ? kernels::line_lanes : cells_, result.is_borrowed);
    known.values = expand(result, cells_, scratch_);
  }
  return known;
}

/// Closes the slots where the alternative is unavailable, and says whether any stays open.
bool Packer::Builder::open(Part& part) {
  if (packer_.terms_.indices[part.index].available != Graph::one) {
    if (part.offset == nullptr) part.offset = scratch_.filled(cells_, 0.0);
    const auto [available, content, stored, is_borrowed] = output(packer_.recipes_[part.index].available);
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      if (content == Content::not_finite && part.offset[cell] == 0 && !std::isfinite(available[cell]))
        throw Unpackable{};
      if (available[cell] == 0) part.offset[cell] = Arrangement::closed;
    }
    if (std::find(part.offset, part.offset + cells_, 0.0) == part.offset + cells_) return false;
  }
  if (part.offset != nullptr && kernels::classify(part.offset, cells_) == Content::zeros) part.offset = nullptr;
  return true;
}

const double* Packer::Builder::keep(const double* values) {
  return &storage_ == &scratch_ ? values : storage_.copy(std::span(values, cells_)).data();
}

const double* Packer::Builder::store_once(Output& output) {
  if (output.stored != nullptr) return output.stored;
  if (!output.is_borrowed) return output.stored = keep(output.values);
  if (!all_.zones) memory_.push_back(as_bytes(std::span(output.values, cells_)));
  return output.stored = output.values;
}

/// In a sorted block most dummies are 0 or 1 throughout. Then many terms are zero, and many others are the same
/// attribute, or just ones, and share one stored column.
Packer::Builder::TermColumn Packer::Builder::product(const Part& part, std::span<const std::size_t> positions,
                                                     bool is_generic, Output* dummy) {
  std::array<const double*, Terms::most_factors> factors;
  std::size_t count = 0;
  Output* last = dummy != nullptr ? dummy : &ones_;
  if (dummy != nullptr) factors[count++] = dummy->values;
  bool has_zero = false;
  bool is_finite = true;
  for (const std::size_t position : positions) {
    Output& factor = output(position);
    if (factor.content == Content::ones) continue;
    factors[count++] = (last = &factor)->values;
    has_zero |= factor.content == Content::zeros;
    is_finite &= factor.content != Content::not_finite;
  }
  if (has_zero && is_finite) return {};
  if (count <= 1 && is_finite && part.offset == nullptr) {
    if (last->values == nullptr) last->values = scratch_.filled(cells_, 1.0);
    const auto starts = arrangement_.starts;
    if (!is_generic || (!starts.empty() && !kernels::has_large_level(last->values, starts)))
      return {.shared = store_once(*last)};
  }
  if (spare_ == nullptr) spare_ = scratch_.allocate(cells_);
  const Content content = kernels::masked_product({factors.data(), count}, part.offset, spare_, cells_);
  if (content == Content::not_finite) throw Unpackable{};
  return {.own = content == Content::zeros ? nullptr : std::exchange(spare_, nullptr)};
}

void Packer::Builder::add_term(Part& part, std::size_t term, std::span<const std::size_t> factors, Output* dummy) {
  TermColumn column = product(part, factors, packer_.recipes_[part.index].is_generic[term], dummy);
  if (!column) return;
  column.term = term;
  part.terms = {part.terms.data(), part.terms.size() + 1};
  part.terms.back() = column;
}

void Packer::Builder::evaluate(Part& part) {
  const Recipe& recipe = packer_.recipes_[part.index];
  const std::vector<Lookup>& lookups = packer_.terms_.indices[part.index].lookups;
  part.terms = {scratch_.allocate<TermColumn>(recipe.is_generic.size()), 0};
  part.indexed = {storage_.allocate<kernels::IndexedColumn>(arrangement_.starts.empty() ? 0 : lookups.size()), 0};
  for (const auto& [term, factors] : recipe.factors) add_term(part, term, factors);
  for (std::size_t position = 0; position < lookups.size(); ++position) {
    const Found found = look_up(part, lookups[position], recipe.lookups[position].index);
    if (arrangement_.starts.empty() || found.levels.size() <= 1) {
      add_terms_found(part, lookups[position], recipe.lookups[position], found);
    } else {
      add_indexed(part, lookups[position], recipe.lookups[position], found);
    }
  }
  if (!lookups.empty()) std::ranges::sort(part.terms, {}, &TermColumn::term);
  if (!recipe.inputs.empty()) store_inputs(part);
}

void Packer::Builder::store_inputs(Part& part) {
  const Recipe& recipe = packer_.recipes_[part.index];
  if (output(recipe.remainder_at_start).content == Content::not_finite)
    product(part, {&recipe.remainder_at_start, 1}, false);
  part.inputs = storage_.allocate<const double*>(recipe.inputs.size());
  std::ranges::transform(recipe.inputs, part.inputs,
                         [&](std::size_t position) { return store_once(output(position)); });
  if (!packer_.has_zonal_remainder_ || arrangement_.zones.trips.size() > 1) return;
  remainder_key_ = cells_;
  for (const std::size_t position : packer_.trip_inputs_)
    remainder_key_ = mix(remainder_key_, std::bit_cast<std::uint64_t>(results_[position].values[0]));
}

void Packer::Builder::subtract_common_levels() {
  if (packer_.terms_.generic.empty()) return;
  const auto coordinate_of = [&](const Part& part, const TermColumn& column) {
    return packer_.terms_.indices[part.index].terms[column.term].coordinate;
  };
  struct Generic {
    std::size_t coordinate;
    std::size_t part;
    double** column;
  };
  std::size_t count = 0;
  for (const Part& part : parts_) count += part.terms.size();
  auto* const first = scratch_.allocate<Generic>(count);
  Generic* last = first;
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    for (TermColumn& column : parts_[index].terms) {
      if (column.own != nullptr && packer_.recipes_[parts_[index].index].is_generic[column.term])
        *last++ = {coordinate_of(parts_[index], column), index, &column.own};
    }
  }
  std::ranges::sort(first, last, {}, &Generic::coordinate);
  const std::span columns(scratch_.allocate<double**>(parts_.size()), parts_.size());
  for (const Generic* next = first; next != last;) {
    std::ranges::fill(columns, nullptr);
    for (const std::size_t coordinate = next->coordinate; next != last && next->coordinate == coordinate; ++next)
      columns[next->part] = next->column;
    subtract_level(columns);
  }
}

/// `columns` has one coordinate's in each part, or null where it is zero.
void Packer::Builder::subtract_level(std::span<double** const> columns) {
  if (arrangement_.starts.empty()) {
    std::size_t slot_count = 0;
    for (const Part& part : parts_) slot_count += part.slots;
    const std::span slots(scratch_.allocate<kernels::GenericSlot>(slot_count), slot_count);
    double* zeros = scratch_.filled(rows_, 0.0);
    auto slot = slots.begin();
    for (std::size_t index = 0; const Part& part : parts_) {
      double** column = columns[index++];
      for (std::size_t cell = 0; cell < part.slots * rows_; cell += rows_)
        *slot++ = {column != nullptr ? *column + cell : zeros, part.offset != nullptr ? part.offset + cell : nullptr};
    }
    kernels::subtract_common_level(slots, rows_);
  } else {
    kernels::subtract_large_levels(*columns[0], arrangement_.starts);
  }
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    double** column = columns[index];
    if (column != nullptr && kernels::classify(*column, parts_[index].slots * rows_, true) == Content::zeros)
      *column = nullptr;
  }
}

void Packer::Builder::store_groups(PackedBlock& block) {
  auto* groups = storage_.allocate<kernels::Group>(parts_.size());
  auto* inputs = storage_.allocate<const double* const*>(parts_.size());
  for (std::size_t index = 0; const Part& part : parts_) {
    const std::vector<Term>& terms = packer_.terms_.indices[part.index].terms;
    cells_ = part.slots * rows_;
    auto* columns = storage_.allocate<kernels::Column>(part.terms.size());
    std::size_t count = 0;
    for (const TermColumn& made : part.terms) {
      if (made) columns[count++] = {made.own != nullptr ? keep(made.own) : made.shared, terms[made.term].coordinate};
    }
    inputs[index] = part.inputs;
    groups[index++] = {part.index, block.slots, part.slots, {columns, count}, part.indexed};
    block.slots += part.slots;
  }
  block.groups = {groups, parts_.size()};
  block.inputs = inputs;
  if (std::ranges::none_of(parts_, &Part::offset)) return;
  double* offset = storage_.filled(block.slots * rows_, 0.0);
  for (std::size_t index = 0; index < parts_.size(); ++index) {
    const Part& part = parts_[index];
    if (part.offset != nullptr) std::copy_n(part.offset, part.slots * rows_, offset + groups[index].first_slot * rows_);
  }
  block.offset = offset;
}

/// Pairs of alternatives spare the products within each, but repeat those of coordinates that several share.
void Packer::Builder::plan_hessian(PackedBlock& block) {
  constexpr double cost_of_pair = 12;
  const auto triangle = [](std::size_t side) { return static_cast<double>(side) * static_cast<double>(side + 1) / 2; };
  bool* is_seen = scratch_.filled(packer_.terms_.coordinates, false);
  std::size_t columns = 0;
  std::size_t coordinates = 0;
  for (const kernels::Group& group : block.groups) {
    block.products += static_cast<double>(group.slots) * triangle(group.columns.size());
    columns += group.columns.size();
    for (const kernels::Column& column : group.columns)
      coordinates += std::exchange(is_seen[column.coordinate], true) ? 0 : 1;
  }
  block.products += triangle(coordinates);
  block.in_pairs = block.slots == block.groups.size() && triangle(columns) + cost_of_pair * triangle(block.slots) <
                                                             block.products + 4 * static_cast<double>(columns);
  if (block.in_pairs) block.products = triangle(columns);
}

/// The slot of an alternative that is given as in `Situations::chosen`.
std::uint32_t Packer::Builder::slot_of(std::size_t which) const {
  if (all_.zones) return all_.zones->is_sampled() ? 0 : which;
  if (!all_.is_unlabelled()) return first_slots_[which];
  if (!all_.outside) return which;
  const std::uint32_t first = first_slots_[which == 0 ? 0 : 1];
  return which == 0 || first == nowhere ? first : first + which - 1;
}

void Packer::Builder::store_chosen(PackedBlock& block) {
  const auto chosen_slot = [&](std::size_t row) -> std::uint32_t {
    if (!all_.chosen.empty()) return slot_of(all_.chosen[own_[row]]);
    for (std::uint32_t slot = 0; slot < block.slots_in(row); ++slot) {  // Without choices, any open slot will do.
      if (block.is_open(slot, row)) return slot;
    }
    return nowhere;
  };
  double* chosen = storage_.allocate(rows_);
  for (std::size_t row = 0; row < own_.size(); ++row) {
    const bool is_level = all_.observed == Situations::Observed::level;
    const std::uint32_t slot = is_level ? all_.chosen[own_[row]] : chosen_slot(row);
    if (!is_level && (slot == nowhere || !block.is_open(slot, row))) throw Unpackable{};
    chosen[row] = slot;
  }
  std::fill(chosen + own_.size(), chosen + rows_, chosen[own_.size() - 1]);
  block.chosen = chosen;
}

void Packer::Builder::store_marks(PackedBlock& block) {
  double* marks = storage_.filled(block.slots * rows_, 0.0);
  for (std::size_t row = 0; row < own_.size(); ++row) {
    all_.for_each_alternative(own_[row], packer_.recipes_.size(), [&](std::size_t which, std::size_t cell) {
      if (const std::uint32_t slot = slot_of(which); slot != nowhere) marks[block.cell(slot, row)] = all_.marks[cell];
    });
  }
  block.marks = marks;
}

void Packer::Builder::store_rows(PackedBlock& block, std::span<const double> weights) {
  first_slots_ = scratch_.filled(packer_.recipes_.size(), nowhere);
  for (const kernels::Group& group : block.groups)
    first_slots_[group.index] = static_cast<std::uint32_t>(group.first_slot);
  store_chosen(block);
  if (!all_.marks.empty()) store_marks(block);
  block.weight = packer_.weigh(own_, weights, storage_);
}

}  // namespace logsum
