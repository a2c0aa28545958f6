// Indices and their derivatives, ready for a family. Every model comes down to frames: a block of situations in a
// closed-form model, and one situation under many draws in a mixed one.
#pragma once

#include "engine/design/component.hpp"
#include "engine/likelihood/chain_rule.hpp"
#include "engine/likelihood/remainder_cache.hpp"
#include "kernels/combinations.hpp"

namespace logsum {

/// That of one group's index: `factor` × `values`.
struct SecondDerivative {
  const double* values;
  double factor;
  std::size_t group;
  std::size_t first;
  std::size_t second;
};

/// One thread's current frame. Its columns are the first derivatives of the indices.
class Frame {
 public:
  /// Makes the frame of a packed block. Returns false if an index has no value.
  bool load(const Component& component, const PackedBlock& stored, const ChainRule& point);

  /// The block that was loaded last, filled if it was a stub.
  [[nodiscard]] const PackedBlock& packed() const { return *packed_; }

  /// The same in steps, for a block with draws: `load_terms`, then `add_packed_remainder` for each group.
  void load_terms(const Component& component, const PackedBlock& packed, const ChainRule& point);
  template <class Draw>
  bool add_packed_remainder(std::size_t group, const PackedBlock& packed, const ChainRule& point, const Draw& draw) {
    const auto input = [&](std::size_t position) { return Operand{packed.inputs[group][position], false}; };
    return add_remainder(group, offset_of(packed, group), point, input, draw, packed.remainder_key);
  }

  /// For others that make frames: `start`, fill `groups` and `utility`, then `add_remainder` for each group.
  void start(const Component& component, std::size_t rows, std::size_t slots, std::size_t groups);

  /// Adds the part of a group's index that does not separate. `input(position)` gives its inputs and `draw(variable)`
  /// its draws. `key` is the block's `remainder_key`. Returns false if it has no value where it is available.
  template <class Input, class Draw>
  bool add_remainder(std::size_t group, const double* offset, const ChainRule& point, const Input& input,
                     const Draw& draw, std::uint64_t key = 0) {
    const Terms::IndexTerms& index = component_->terms().indices[groups[group].index];
    if (index.remainder.size() == 0) return true;
    const auto load = [&](const Program::Input& leaf) -> Operand {
      if (leaf.node.kind == Kind::draw) return draw(leaf.node.index);
      if (!leaf.node.is_data()) return uniform(point.value_of(leaf.node), arena);
      return input(index.position_of(leaf.id));
    };
    const std::size_t cells = groups[group].slots * block.rows;
    const auto evaluate = [&] { return index.remainder.program(point.order()).run(cells, arena, load); };
    return absorb(group, offset, index.remainder, key == 0 ? evaluate() : remainders_.get(key, cells, point, evaluate));
  }

  /// Whether its loss may move with any coordinate.
  [[nodiscard]] bool has_slopes() const {
    return kernels::column_count(block) > 0 || !component_->terms().nesting.nests.empty();
  }

  [[nodiscard]] kernels::LossRequest request(const ChainRule& point, Order order, bool wants_loss) const;

  /// Runs the component's family. With `Order::hessian` it adds the second derivatives of the weighted loss.
  kernels::Losses evaluate(const ChainRule& point, Order order, kernels::HalfMatrix& hessian, bool wants_loss = true);
  /// Runs the family as if `observed` were that in every row.
  kernels::Losses suppose(double observed, const ChainRule& point);

  /// Adds the gradient of the weighted loss.
  void add_gradient(const kernels::Losses& losses, double* gradient);
  /// Adds the gradient of each row's loss, times the row's factor if there are any.
  void add_scores(const kernels::Losses& losses, kernels::ColumnSum& scores, const double* factors = nullptr);
  [[nodiscard]] kernels::Columns scores(const kernels::Losses& losses, const double* factors = nullptr);

  /// Adds the weighted sum of squares of each column. If the family has no natural units, its curvature sets them.
  void add_squares(const ChainRule& point, double* squares);

  kernels::Arena arena;
  kernels::Block block;
  std::span<kernels::Group> groups;
  double* utility = nullptr;  ///< The indices, by slot and row.
  std::vector<SecondDerivative> second_derivatives;

 private:
  static const double* offset_of(const PackedBlock& packed, std::size_t group) {
    return packed.offset != nullptr ? packed.offset + packed.groups[group].first_slot * packed.rows : nullptr;
  }
  bool absorb(std::size_t group, const double* offset, const Jet& remainder, std::span<const Operand> outputs);
  void add_second_derivatives(const kernels::Losses& losses, kernels::HalfMatrix& hessian);

  const Component* component_ = nullptr;
  const PackedBlock* packed_ = nullptr;
  PackedBlock filled_;
  kernels::Arena filling_;
  RemainderCache remainders_;
};

}  // namespace logsum
