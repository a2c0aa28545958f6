// The terms of large families in a block. Only the levels that the block has cost anything.
#include "engine/design/block_builder.hpp"

#include <algorithm>

namespace logsum {

Packer::Builder::Found Packer::Builder::look_up(const Part& part, const Lookup& lookup, std::size_t index) {
  const double* values = output(index).values;
  auto* positions = scratch_.allocate<std::uint32_t>(cells_);
  auto* levels = scratch_.allocate<std::uint32_t>(std::min(cells_, lookup.size()));
  auto* position_of = scratch_.filled(lookup.size(), Lookup::none);
  std::uint32_t count = 0;
  for (std::size_t cell = 0; cell < cells_; ++cell) {
    const bool is_open = part.offset == nullptr || part.offset[cell] == 0;
    if (is_open && !std::isfinite(values[cell])) throw Unpackable{};
    const std::uint32_t level = is_open ? lookup.level_of(values[cell]) : Lookup::none;
    if (level != Lookup::none && position_of[level] == Lookup::none) levels[position_of[level] = count++] = level;
    positions[cell] = level == Lookup::none ? level : position_of[level];
  }
  return {{levels, count}, positions};
}

void Packer::Builder::add_terms_found(Part& part, const Lookup& lookup, const Recipe::OfLookup& recipe, Found found) {
  for (std::uint32_t position = 0; position < found.levels.size(); ++position) {
    double* values = scratch_.allocate(cells_);
    for (std::size_t cell = 0; cell < cells_; ++cell) values[cell] = found.positions[cell] == position ? 1 : 0;
    Output dummy{values, kernels::classify(values, cells_)};
    add_term(part, lookup.term(found.levels[position]), recipe.factors,
             dummy.content == kernels::Content::ones ? nullptr : &dummy);
  }
}

void Packer::Builder::add_indexed(Part& part, const Lookup& lookup, const Recipe::OfLookup& recipe, Found found) {
  const TermColumn common = product(part, recipe.factors, false);
  if (!common) return;
  const double* factor = common.own != nullptr ? common.own : common.shared;
  double* values = storage_.allocate(cells_);
  auto* levels = storage_.allocate<std::uint32_t>(cells_);
  for (std::size_t cell = 0; cell < cells_; ++cell) {
    const bool has_term = found.positions[cell] != Lookup::none;
    values[cell] = has_term ? factor[cell] : 0;
    levels[cell] = has_term ? found.positions[cell] : 0;
  }
  const std::vector<Term>& terms = packer_.terms_.indices[part.index].terms;
  const std::span coordinates(storage_.allocate<std::size_t>(found.levels.size()), found.levels.size());
  std::ranges::transform(found.levels, coordinates.begin(),
                         [&](std::uint32_t level) { return terms[lookup.term(level)].coordinate; });
  part.indexed = {part.indexed.data(), part.indexed.size() + 1};
  part.indexed.back() = {values, levels, coordinates};
}

}  // namespace logsum
