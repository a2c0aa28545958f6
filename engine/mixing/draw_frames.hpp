// The frames of a mixture. Their SIMD lanes run across the draws of one situation, or across people with a draw each.
#pragma once

#include "engine/likelihood/frame.hpp"
#include "engine/mixing/population.hpp"

namespace logsum {

/// One thread's workspace.
class DrawFrames {
 public:
  DrawFrames(const Design& design, const Population& population)
      : draws(population.variables()), design_(&design), population_(&population) {}

  /// Computes the random coefficients from `draws`. `weights`, or else ones, become the frames'. Returns false if one
  /// has no value.
  bool set_tastes(const ChainRule& point, std::size_t lanes, const double* weights);

  /// Calls `visit(component, situation, frame)` for each component that counts with the observation. Returns false if
  /// an index has no value.
  template <class Visit>
  bool for_each(std::uint32_t observation, const ChainRule& point, const Visit& visit) {
    for (std::size_t index = 0; const Component& component : design_->components()) {
      if (component.situations().counts_with(observation)) {
        const std::uint32_t situation = component.situations().situation_of(observation);
        if (!load_frame(component, population_->locate(index, situation), point)) return false;
        visit(index, situation, frame_);
      }
      ++index;
    }
    return true;
  }

  /// The frame of a block whose rows have the draws of the lanes from `first_lane` on. Null if an index has no value.
  Frame* load_block(const Component& component, const PackedBlock& packed, std::size_t first_lane,
                    const ChainRule& point);

  /// Calls `visit(coordinate, value)` for each term of one of the current frame's slots.
  template <class Visit>
  void for_each_term(std::size_t slot, const Visit& visit) const {
    for (const kernels::Column& term : slot_terms_[slot].first)
      visit(term.coordinate, term.values[slot_terms_[slot].second]);
  }

  /// Of a coefficient. One that is not random has a slope of 1 in itself.
  [[nodiscard]] kernels::Columns slopes_of(std::size_t coordinate, kernels::Arena& arena) const {
    return tastes_[coordinate].values != nullptr
               ? tastes_[coordinate].slopes
               : kernels::Columns(arena.filled(1, kernels::Column{ones_, coordinate}), 1);
  }
  [[nodiscard]] std::span<const SecondDerivative> second_derivatives_of(std::size_t coordinate) const {
    return tastes_[coordinate].second_derivatives;
  }
  [[nodiscard]] const Design& design() const { return *design_; }

  /// A program of parameters and `draws`.
  std::span<const Operand> run(const Program& program, const ChainRule& point, std::size_t lanes,
                               kernels::Arena& arena) const;

  /// The slot of the packed block that each of the frame's slots stands for. The frame has only those that are open.
  [[nodiscard]] std::span<const std::size_t> packed_slots() const { return packed_slots_; }

  /// The block and the row that the current frame comes from.
  [[nodiscard]] const PackedBlock& packed() const { return *packed_; }
  [[nodiscard]] std::size_t packed_row() const { return row_; }

  std::vector<const double*> draws;  ///< By variable.

 private:
  /// A random coefficient under each draw.
  struct Taste {
    const double* values = nullptr;
    kernels::Columns slopes;
    std::span<const SecondDerivative> second_derivatives;
  };

  const double* column_of(Operand output);
  /// The block of one of a stub's situations.
  const PackedBlock& fill(const Component& component, PackedBlock stub, std::size_t row);
  bool load_frame(const Component& component, Population::Location location, const ChainRule& point);
  void load_observed(const Component& component, const PackedBlock& packed, std::size_t row);
  void load_slot(std::size_t slot, kernels::Columns terms, std::size_t cell, const ChainRule& point);

  const double* times_lanes(const double* values, std::size_t slots, const double* by_lane, std::size_t first_lane);
  void add_tastes(std::size_t index, std::size_t first_lane, const ChainRule& point);

  const Design* design_;
  const Population* population_;
  kernels::Arena arena_;
  std::size_t lanes_ = 0;
  Taste* tastes_ = nullptr;  ///< By coordinate.
  const double* ones_ = nullptr;
  const double* weights_ = nullptr;
  Frame frame_;
  const PackedBlock* packed_ = nullptr;
  std::size_t row_ = 0;
  PackedBlock filled_;
  kernels::Arena filling_;
  std::vector<std::size_t> packed_slots_;
  std::vector<std::pair<kernels::Columns, std::size_t>>
      slot_terms_;  ///< Each slot's packed columns, and its cell in them.
};

}  // namespace logsum
