#include "engine/prediction/keeping.hpp"

#include <utility>

#include "kernels/products.hpp"

namespace logsum {

void keep_by_situation(const Lanes& lanes, const double* values, const double* shares, double* kept) {
  for (std::size_t row = 0; row < lanes.situations.size(); ++row) {
    kept[lanes.situations[row]] += lanes.are_draws() ? kernels::dot(values, shares, lanes.size())
                                                     : shares[row] * values[lanes.frame.block.set_of(row)];
  }
}

void keep_by_cell(const Lanes& lanes, const Situations& all, const double* cells, const double* shares, double* kept) {
  const kernels::Block& block = lanes.frame.block;
  for (std::size_t row = 0; row < lanes.situations.size(); ++row) {
    for (std::size_t slot = 0; slot < block.slots_in(row); ++slot) {
      if (!lanes.are_draws() && !lanes.packed.is_open(slot, row)) continue;
      const double* own = cells + block.cell(slot, row);
      kept[all.cell(lanes.situations[row], lanes.which(all, slot))] +=
          lanes.are_draws() ? kernels::dot(own, shares, lanes.size()) : shares[row] * *own;
    }
  }
}

void hand_out_zones(const Lanes& lanes, std::size_t zones, const double* probability, const double* shares,
                    const OnZones& visit) {
  const kernels::Block& block = lanes.frame.block;
  double* by_slot = lanes.arena().filled(lanes.are_draws() ? zones : 0, 0.0);
  for (std::size_t slot = 0; slot < lanes.packed_slots.size(); ++slot)
    by_slot[lanes.packed_slots[slot]] = probability[block.cell(slot, 0)];
  std::vector<std::uint32_t> sharing;
  for (std::size_t row = 0; row < lanes.situations.size(); ++row) {
    if (shares[row] > 0) sharing.push_back(lanes.situations[row]);
    if (row + 1 < lanes.situations.size() && block.set_of(row + 1) == block.set_of(row)) continue;
    visit(std::exchange(sharing, {}), {lanes.are_draws() ? by_slot : probability + block.cell(0, row), zones});
  }
}

}  // namespace logsum
