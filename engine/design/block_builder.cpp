#include "engine/design/block_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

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
  if (!all_.is_long()) run(packer_.programs_[0], arrangement_.parts[0].rows);
  for (const Arrangement::Part& arranged : arrangement_.parts) {
    if (all_.is_long()) run(packer_.programs_[arranged.index], arranged.rows);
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
  store_groups(block);
  plan_hessian(block);
  store_rows(block, weights);
  block.bytes = storage_.used() - used;
  for (const kernels::Stretch column : memory_) block.bytes += column.size();
  if (storage_.used() - used <= room.size()) memory_.push_back(room.first(storage_.used() - used));
  block.memory = storage_.copy(memory_);
  return block;
}

void Packer::Builder::run(const Program& program, Rows rows) {
  cells_ = rows.size();
  results_ = packer_.binding_.run(program, rows, scratch_);
  outputs_ = scratch_.filled(results_.size(), Output{});
}

Packer::Builder::Output& Packer::Builder::output(std::size_t position) {
  Output& known = outputs_[position];
  if (known.values == nullptr) {
    known.values = expand(results_[position], cells_, scratch_);
    known.is_borrowed = results_[position].is_borrowed;
    known.content = kernels::classify(known.values, cells_, known.is_borrowed);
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

const double* Packer::Builder::store_once(Output& output) {
  if (output.stored != nullptr) return output.stored;
  const std::span values(output.values, cells_);
  if (!output.is_borrowed) return output.stored = storage_.copy(values).data();
  memory_.push_back(as_bytes(values));
  return output.stored = output.values;
}

/// In a sorted block most dummies are 0 or 1 throughout. Then many terms are zero, and many others are the same
/// attribute, or just ones, and share one stored column.
Packer::Builder::TermColumn Packer::Builder::product(const Part& part, std::span<const std::size_t> positions,
                                                     bool is_generic) {
  std::array<const double*, Terms::most_factors> factors;
  std::size_t count = 0;
  Output* last = &ones_;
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
      return {nullptr, store_once(*last)};
  }
  if (spare_ == nullptr) spare_ = scratch_.allocate(cells_);
  const Content content = kernels::masked_product({factors.data(), count}, part.offset, spare_, cells_);
  if (content == Content::not_finite) throw Unpackable{};
  return {content == Content::zeros ? nullptr : std::exchange(spare_, nullptr)};
}

void Packer::Builder::evaluate(Part& part) {
  const Recipe& recipe = packer_.recipes_[part.index];
  part.terms = scratch_.allocate<TermColumn>(recipe.factors.size());
  for (std::size_t term = 0; term < recipe.factors.size(); ++term) {
    part.terms[term] = product(part, recipe.factors[term], recipe.is_generic[term]);
  }
  if (recipe.inputs.empty()) return;
  if (output(recipe.remainder_at_start).content == Content::not_finite)
    product(part, {&recipe.remainder_at_start, 1}, false);
  part.inputs = storage_.allocate<const double*>(recipe.inputs.size());
  std::ranges::transform(recipe.inputs, part.inputs,
                         [&](std::size_t position) { return store_once(output(position)); });
}

void Packer::Builder::subtract_common_levels() {
  const std::size_t generics = packer_.recipes_[0].generic.size();
  if (generics == 0) return;
  std::size_t slot_count = 0;
  for (const Part& part : parts_) slot_count += part.slots;
  const std::span slots(scratch_.allocate<kernels::GenericSlot>(slot_count), slot_count);
  double* zeros = scratch_.filled(rows_, 0.0);
  for (std::size_t generic = 0; generic < generics; ++generic) {
    const auto column_of = [&](const Part& part) -> double*& {
      return part.terms[packer_.recipes_[part.index].generic[generic]].own;
    };
    if (std::ranges::none_of(parts_, column_of)) continue;
    if (arrangement_.starts.empty()) {
      for (auto slot = slots.begin(); const Part& part : parts_) {
        double* column = column_of(part);
        for (std::size_t cell = 0; cell < part.slots * rows_; cell += rows_)
          *slot++ = {column != nullptr ? column + cell : zeros, part.offset != nullptr ? part.offset + cell : nullptr};
      }
      kernels::subtract_common_level(slots, rows_);
    } else {
      kernels::subtract_large_levels(column_of(parts_[0]), arrangement_.starts);
    }
    for (const Part& part : parts_) {
      double*& column = column_of(part);
      if (column != nullptr && kernels::classify(column, part.slots * rows_, true) == Content::zeros) column = nullptr;
    }
  }
}

void Packer::Builder::store_groups(PackedBlock& block) {
  auto* groups = storage_.allocate<kernels::Group>(parts_.size());
  auto* inputs = storage_.allocate<const double* const*>(parts_.size());
  for (std::size_t index = 0; const Part& part : parts_) {
    const std::vector<Terms::Term>& terms = packer_.terms_.indices[part.index].terms;
    const std::span made(part.terms, terms.size());
    const auto count =
        static_cast<std::size_t>(std::ranges::count_if(made, [](TermColumn column) { return bool(column); }));
    auto* columns = storage_.allocate<kernels::Column>(count);
    for (std::size_t term = 0, next = 0; next < count; ++term) {
      if (!made[term]) continue;
      const auto [own, shared] = made[term];
      columns[next++] = {own != nullptr ? storage_.copy(std::span(own, part.slots * rows_)).data() : shared,
                         terms[term].coordinate};
    }
    inputs[index] = part.inputs;
    groups[index++] = {part.index, block.slots, part.slots, {columns, count}};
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
  double* weight = storage_.filled(rows_, 0.0);
  for (std::size_t row = 0; row < own_.size(); ++row)
    weight[row] = all_.weight_of(own_[row]) * (weights.empty() ? 1 : weights[row]);
  block.weight = weight;
}

}  // namespace logsum
