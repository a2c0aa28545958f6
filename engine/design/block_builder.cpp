#include "engine/design/block_builder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace logsum {

using kernels::Content;

namespace {

constexpr double closed = -HUGE_VAL;
constexpr std::uint32_t nowhere = UINT32_MAX;

}  // namespace

Packer::Builder::Builder(const Packer& packer, std::span<const std::uint32_t> situations, kernels::Arena& scratch,
                         kernels::Arena& storage)
    : packer_(packer),
      all_(packer.situations_),
      own_(situations),
      situations_(padded(situations, scratch)),
      rows_(situations_.size()),
      scratch_(scratch),
      storage_(storage) {}

PackedBlock Packer::Builder::build(std::span<const double> weights) {
  if (!all_.is_long()) {
    add_wide_parts();
    run(packer_.programs_[0], parts_[0].rows);
  } else if (all_.alternative.empty()) {
    add_unlabelled_part();
  } else {
    add_labelled_parts();
  }
  std::size_t kept = 0;
  for (Part& part : parts_) {
    if (all_.is_long()) run(packer_.programs_[part.alternative], part.rows);
    if (!open(part)) continue;
    evaluate(part);
    parts_[kept++] = part;
  }
  parts_ = parts_.first(kept);
  if (parts_.empty()) throw Unpackable{};
  subtract_common_levels();

  PackedBlock block;
  block.rows = rows_;
  block.situations = own_;
  store_groups(block);
  store_rows(block, weights);
  return block;
}

void Packer::Builder::add_wide_parts() {
  auto* rows = scratch_.allocate<std::uint32_t>(rows_);
  std::ranges::transform(situations_, rows, [&](std::uint32_t situation) { return all_.rows[situation]; });
  parts_ = {scratch_.allocate<Part>(packer_.recipes_.size()), packer_.recipes_.size()};
  for (std::size_t alternative = 0; alternative < parts_.size(); ++alternative)
    parts_[alternative] = {alternative, 1, {rows, rows_}};
}

void Packer::Builder::add_labelled_parts() {
  const std::size_t alternatives = packer_.recipes_.size();
  auto** rows_of = scratch_.filled<std::uint32_t*>(alternatives, nullptr);
  auto** offset_of = scratch_.allocate<double*>(alternatives);
  std::size_t count = 0;
  for (std::size_t row = 0; row < rows_; ++row) {
    for (std::size_t entry = all_.first[situations_[row]]; entry < all_.first[situations_[row] + 1]; ++entry) {
      const std::uint32_t alternative = all_.alternative[entry];
      if (rows_of[alternative] == nullptr) {
        rows_of[alternative] = scratch_.filled(rows_, all_.rows[entry]);
        offset_of[alternative] = scratch_.filled(rows_, closed);
        ++count;
      }
      rows_of[alternative][row] = all_.rows[entry];
      offset_of[alternative][row] = 0;
    }
  }
  parts_ = {scratch_.allocate<Part>(count), count};
  for (std::size_t alternative = 0, next = 0; next < count; ++alternative) {
    if (rows_of[alternative] != nullptr)
      parts_[next++] = {alternative, 1, {rows_of[alternative], rows_}, offset_of[alternative]};
  }
}

void Packer::Builder::add_unlabelled_part() {
  std::size_t slots = 0;
  for (const std::uint32_t situation : own_) slots = std::max(slots, all_.entries(situation));
  auto* rows = scratch_.allocate<std::uint32_t>(slots * rows_);
  double* offset = scratch_.allocate(slots * rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::span present(&all_.rows[all_.first[situations_[row]]], all_.entries(situations_[row]));
    for (std::size_t slot = 0; slot < slots; ++slot) {
      rows[slot * rows_ + row] = present[std::min(slot, present.size() - 1)];
      offset[slot * rows_ + row] = slot < present.size() ? 0 : closed;
    }
  }
  parts_ = {scratch_.filled(1, Part{0, slots, {rows, slots * rows_}, offset}), 1};
}

void Packer::Builder::run(const Program& program, Rows rows) {
  cells_ = rows.size();
  results_ = packer_.binding_.run(program, rows, scratch_);
  outputs_ = scratch_.filled(results_.size(), Output{});
}

Packer::Builder::Output Packer::Builder::output(std::size_t position) {
  Output& known = outputs_[position];
  if (known.values == nullptr) {
    known.values = expand(results_[position], cells_, scratch_);
    known.content = kernels::classify(known.values, cells_);
  }
  return known;
}

/// Closes the slots where the alternative is unavailable, and says whether any stays open.
bool Packer::Builder::open(Part& part) {
  if (packer_.terms_.alternatives[part.alternative].available != Graph::one) {
    if (part.offset == nullptr) part.offset = scratch_.filled(cells_, 0.0);
    const auto [available, content] = output(packer_.recipes_[part.alternative].available);
    for (std::size_t cell = 0; cell < cells_; ++cell) {
      if (content == Content::not_finite && part.offset[cell] == 0 && !std::isfinite(available[cell]))
        throw Unpackable{};
      if (available[cell] == 0) part.offset[cell] = closed;
    }
    if (std::find(part.offset, part.offset + cells_, 0.0) == part.offset + cells_) return false;
  }
  if (part.offset != nullptr && kernels::classify(part.offset, cells_) == Content::zeros) part.offset = nullptr;
  return true;
}

void Packer::Builder::evaluate(Part& part) {
  const Recipe& recipe = packer_.recipes_[part.alternative];
  double* spare = scratch_.allocate(cells_);
  const auto product = [&](std::span<const std::size_t> positions) -> double* {
    std::array<const double*, Terms::most_factors> factors;
    bool has_zero = false;
    bool is_finite = true;
    for (std::size_t index = 0; index < positions.size(); ++index) {
      const auto [values, content] = output(positions[index]);
      factors[index] = values;
      has_zero |= content == Content::zeros;
      is_finite &= content != Content::not_finite;
    }
    if (has_zero && is_finite) return nullptr;
    const Content content = kernels::masked_product({factors.data(), positions.size()}, part.offset, spare, cells_);
    if (content == Content::not_finite) throw Unpackable{};
    return content == Content::zeros ? nullptr : std::exchange(spare, scratch_.allocate(cells_));
  };
  part.terms = scratch_.allocate<double*>(recipe.factors.size());
  std::ranges::transform(recipe.factors, part.terms, product);
  if (recipe.inputs.empty()) return;
  product({&recipe.remainder_at_start, 1});
  part.inputs = storage_.allocate<const double*>(recipe.inputs.size());
  std::ranges::transform(recipe.inputs, part.inputs, [&](std::size_t position) {
    return storage_.copy(std::span(output(position).values, cells_)).data();
  });
}

void Packer::Builder::subtract_common_levels() {
  const std::size_t generics = packer_.recipes_[0].generic.size();
  if (generics == 0) return;
  const std::size_t slot_count = parts_.size() * parts_[0].slots;
  const std::span slots(scratch_.allocate<kernels::GenericSlot>(slot_count), slot_count);
  double* zeros = scratch_.filled(rows_, 0.0);
  for (std::size_t generic = 0; generic < generics; ++generic) {
    const auto column_of = [&](const Part& part) -> double*& {
      return part.terms[packer_.recipes_[part.alternative].generic[generic]];
    };
    if (std::ranges::none_of(parts_, column_of)) continue;
    for (auto slot = slots.begin(); const Part& part : parts_) {
      double* column = column_of(part);
      for (std::size_t cell = 0; cell < part.slots * rows_; cell += rows_) {
        *slot++ = {column != nullptr ? column + cell : zeros, part.offset != nullptr ? part.offset + cell : nullptr};
      }
    }
    kernels::subtract_common_level(slots, rows_);
    for (const Part& part : parts_) {
      double*& column = column_of(part);
      if (column != nullptr && kernels::classify(column, part.slots * rows_) == Content::zeros) column = nullptr;
    }
  }
}

void Packer::Builder::store_groups(PackedBlock& block) {
  auto* groups = storage_.allocate<kernels::Group>(parts_.size());
  auto* inputs = storage_.allocate<const double* const*>(parts_.size());
  for (std::size_t index = 0; const Part& part : parts_) {
    const std::vector<Terms::Term>& terms = packer_.terms_.alternatives[part.alternative].terms;
    const auto count = static_cast<std::size_t>(std::count_if(part.terms, part.terms + terms.size(), std::identity()));
    auto* columns = storage_.allocate<kernels::Column>(count);
    for (std::size_t term = 0, next = 0; next < count; ++term) {
      if (part.terms[term] == nullptr) continue;
      columns[next++] = {storage_.copy(std::span(part.terms[term], part.slots * rows_)).data(), terms[term].coordinate};
    }
    inputs[index] = part.inputs;
    groups[index++] = {part.alternative, block.slots, part.slots, {columns, count}};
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

void Packer::Builder::store_rows(PackedBlock& block, std::span<const double> weights) {
  const bool is_labelled = !all_.is_long() || !all_.alternative.empty();
  auto* slot_of = scratch_.filled(packer_.recipes_.size(), nowhere);
  for (const kernels::Group& group : block.groups)
    slot_of[group.alternative] = static_cast<std::uint32_t>(group.first_slot);
  const auto chosen_slot = [&](std::size_t row) -> std::uint32_t {
    if (!all_.chosen.empty())
      return is_labelled ? slot_of[all_.chosen[situations_[row]]] : all_.chosen[situations_[row]];
    for (std::uint32_t slot = 0; slot < block.slots; ++slot) {  // Without choices, any open slot will do.
      if (block.is_open(slot, row)) return slot;
    }
    return nowhere;
  };
  double* chosen = storage_.allocate(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::uint32_t slot = chosen_slot(row);
    if (slot == nowhere || !block.is_open(slot, row)) throw Unpackable{};
    chosen[row] = slot;
  }
  double* weight = storage_.filled(rows_, 0.0);
  for (std::size_t row = 0; row < own_.size(); ++row)
    weight[row] = all_.weight_of(own_[row]) * (weights.empty() ? 1 : weights[row]);
  block.chosen = chosen;
  block.weight = weight;
}

}  // namespace logsum
