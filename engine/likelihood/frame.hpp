// Utilities and their derivatives, ready for a choice kernel. Every model family comes down to frames: a block of
// situations in a closed-form model, and one situation under many draws in a mixed one.
#pragma once

#include "engine/design/packer.hpp"
#include "engine/likelihood/chain_rule.hpp"
#include "kernels/combinations.hpp"

namespace logsum {

/// A second derivative of one group's utility: `factor` × `values`.
struct Bend {
  const double* values;
  double factor;
  std::size_t group;
  std::size_t first;
  std::size_t second;
};

/// One thread's current frame. Its columns are the first derivatives of the utilities.
class Frame {
 public:
  explicit Frame(const Terms& terms) : terms_(&terms) {}

  /// Makes the frame of a packed block. Returns false if a utility has no value.
  bool load(const PackedBlock& packed, const ChainRule& point);

  /// For others that make frames: `start`, fill `groups` and `utility`, then `add_remainder` for each group.
  void start(std::size_t rows, std::size_t slots, std::size_t groups);

  /// Adds the part of a group's utility that does not separate. `input(index, rows)` gives its alternative's inputs
  /// and `draw(index)` its draws. Returns false if it has no value where the alternative is available.
  template <class Input, class Draw>
  bool add_remainder(std::size_t group, const double* offset, const ChainRule& point, const Input& input,
                     const Draw& draw) {
    const Terms::Alternative& alternative = terms_->alternatives[groups[group].alternative];
    if (alternative.remainder.size() == 0) return true;
    const auto load = [&](const Program::Input& leaf) -> Operand {
      if (leaf.node.kind == Kind::parameter) return uniform(point.coordinates()[leaf.node.index], arena);
      if (leaf.node.kind == Kind::draw) return draw(leaf.node.index);
      return input(
          static_cast<std::size_t>(std::ranges::lower_bound(alternative.inputs, leaf.id) - alternative.inputs.begin()));
    };
    const std::size_t cells = groups[group].slots * block.rows;
    return absorb(group, offset, alternative.remainder,
                  alternative.remainder.program(point.order()).run(cells, arena, load));
  }

  /// Runs the model's kernel. With `Order::hessian` it adds the second derivatives of the weighted loss.
  kernels::Choices choose(const ChainRule& point, Order order, kernels::HalfMatrix& hessian, bool wants_loss = true);

  /// Adds the gradient of the weighted loss.
  void add_gradient(const kernels::Choices& choices, double* gradient);
  /// Adds the gradient of each row's loss.
  void add_scores(const kernels::Choices& choices, kernels::ColumnSum& scores);
  [[nodiscard]] kernels::Columns scores(const kernels::Choices& choices);

  /// Adds the weighted sum of squares of each column.
  void add_squares(double* squares) const;

  kernels::Arena arena;
  kernels::Block block;
  std::span<kernels::Group> groups;
  double* utility = nullptr;
  std::vector<Bend> bends;

 private:
  bool absorb(std::size_t group, const double* offset, const Jet& remainder, std::span<const Operand> outputs);

  const Terms* terms_;
};

}  // namespace logsum
