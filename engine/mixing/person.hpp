// One person of a mixed model at a time, with the SIMD lanes running across draws.
#pragma once

#include "engine/likelihood/frame.hpp"
#include "engine/mixing/population.hpp"

namespace logsum {

/// One thread's workspace.
class Person {
 public:
  Person(const Design& design, const Population& population) : design_(&design), population_(&population) {}

  /// Starts on a person, with `count` draws of equal weight.
  void take_up(std::size_t person, std::size_t count, std::uint64_t replication = 0);

  /// Reweights the draws by the likelihood of the person's observations under each, and returns the person's log
  /// likelihood. `point` must be of `Order::value`.
  double condition_on_observations(const ChainRule& point);
  /// A person's observations rule out most draws. Those dropped weigh under a billionth together.
  void drop_negligible_draws();

  /// The weighted mean over the draws of each output of a program of parameters and draws.
  std::vector<double> means(const Program& program, const ChainRule& point);

  /// For each stretch of draws, calls `begin(lanes)`, then `visit(component, situation, frame)` for each of the
  /// person's situations, then `end(weights, lanes)`. The frame's weights are those of the draws times `weight`.
  /// Returns false if an index has no value.
  template <class Begin, class Visit, class End>
  bool for_each_frame(const ChainRule& point, double weight, const Begin& begin, const Visit& visit, const End& end) {
    for (first_ = 0; first_ < count_; first_ += stretch) {
      if (!compute_tastes(point, weight)) return false;
      begin(lanes_);
      for (std::size_t index = 0; const Component& component : design_->components()) {
        for (const std::uint32_t observation : population_->observations(person_)) {
          if (!component.situations().counts_with(observation)) continue;
          const std::uint32_t situation = component.situations().situation_of(observation);
          if (!load_frame(component, population_->locate(index, situation), point)) return false;
          visit(index, situation, frame_);
        }
        ++index;
      }
      end(weights_ + first_, lanes_);
    }
    return true;
  }

  template <class Visit>
  bool for_each_frame(const ChainRule& point, double weight, const Visit& visit) {
    return for_each_frame(
        point, weight, [](std::size_t /*lanes*/) {}, visit, [](const double* /*weights*/, std::size_t /*lanes*/) {});
  }

  /// Memory that lasts for the current stretch of draws.
  [[nodiscard]] kernels::Arena& stretch_arena() { return stretch_arena_; }
  /// A variable's draws in the current stretch.
  [[nodiscard]] const double* draws(std::size_t variable) const { return draws_ + variable * stride_ + first_; }
  /// The slot of the packed block that each of the frame's slots stands for. The frame has only those that are open.
  [[nodiscard]] std::span<const std::size_t> packed_slots() const { return packed_slots_; }

 private:
  static constexpr std::size_t stretch = 256;

  /// A random coefficient under each draw of the stretch.
  struct Taste {
    const double* values = nullptr;
    kernels::Columns slopes;
    std::span<const SecondDerivative> second_derivatives;
  };

  const double* column_of(Operand output);
  std::span<const Operand> run(const Program& program, const ChainRule& point);
  bool compute_tastes(const ChainRule& point, double weight);
  bool load_frame(const Component& component, Population::Location location, const ChainRule& point);
  void load_observed(const Component& component, const PackedBlock& packed, std::size_t row);
  void load_slot(std::size_t slot, kernels::Columns terms, std::size_t cell, const ChainRule& point);

  const Design* design_;
  const Population* population_;
  std::size_t person_ = 0;
  kernels::Arena person_arena_;
  double* draws_ = nullptr;
  double* weights_ = nullptr;  ///< They sum to 1.
  std::size_t stride_ = 0;
  std::size_t count_ = 0;  ///< With padding.

  kernels::Arena stretch_arena_;
  std::size_t first_ = 0;
  std::size_t lanes_ = 0;
  Taste* tastes_ = nullptr;  ///< By coordinate.
  const double* ones_ = nullptr;
  const double* frame_weights_ = nullptr;

  Frame frame_;
  std::vector<std::size_t> packed_slots_;
};

}  // namespace logsum
