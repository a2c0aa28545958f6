// A frame as a prediction sees it: what its lanes stand for, and what they weigh.
#pragma once

#include "engine/likelihood/frame.hpp"

namespace logsum {

/// A number in each lane, with the gradient of its logarithm in the parameters.
struct Factor {
  const double* values;
  kernels::Columns log_slopes = {};
};

/// a × b.
Factor product(const Factor& a, const Factor& b, std::size_t lanes, kernels::Arena& arena);

/// The lanes are a block's situations or, in a model with draws, the draws of one.
struct Lanes {
  Frame& frame;
  const PackedBlock& packed;
  std::span<const std::uint32_t> situations;
  // Only across draws:
  std::size_t packed_row = 0;
  std::span<const std::size_t> packed_slots = {};  ///< Of the frame's.
  std::span<const double* const> draws = {};       ///< By variable.

  [[nodiscard]] bool are_draws() const { return !packed_slots.empty(); }
  [[nodiscard]] std::size_t size() const { return frame.block.rows; }
  [[nodiscard]] kernels::Arena& arena() const { return frame.arena; }

  /// A slot's alternative or index, as `Situations::chosen` gives it.
  [[nodiscard]] std::size_t which(const Situations& all, std::size_t slot) const;

  /// One of the indices' measures, by slot and lane, with 0 where the alternative is unavailable.
  [[nodiscard]] const double* measure(const Component& component, std::size_t number, const ChainRule& point) const;
};

/// An expression of a situation's data, the parameters, the class and the draws, with its gradient.
class LaneFunction {
 public:
  /// The graph is the binding's.
  LaneFunction(Graph& graph, const Binding& binding, NodeId expression, Order order);

  struct Values {
    const double* values;
    kernels::Columns slopes;
  };

  /// Classes count from 0.
  [[nodiscard]] Values at(const Lanes& lanes, const Situations& all, const ChainRule& point,
                          std::size_t latent_class) const;

 private:
  const Binding& binding_;
  std::vector<NodeId> data_;  ///< Its largest parts that are data alone, ascending.
  Program of_data_;
  Program program_;
  std::vector<std::size_t> parameters_;  ///< Of the outputs after the first.
};

/// From the utility of membership: the probabilities by class and lane, with the log slopes of the point's class.
Factor class_probabilities(const LaneFunction& membership, std::size_t classes, const Lanes& lanes,
                           const Situations& all, const ChainRule& point);

/// 1 / the function.
Factor reciprocal(const LaneFunction& function, const Lanes& lanes, const Situations& all, const ChainRule& point);

}  // namespace logsum
