// Evaluating terms straight into blocks.
#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <memory>
#include <span>
#include <vector>

#include "engine/design/arranger.hpp"
#include "kernels/block.hpp"

namespace logsum {

struct PackedBlock : kernels::Block {
  std::span<const std::uint32_t> situations;  ///< One for each row that is not padding.
  std::size_t position = 0;                   ///< Of the first of them among all that were packed.
  /// By slot and row: 0, or minus infinity where the alternative is unavailable. Null if none ever is.
  const double* offset = nullptr;
  /// For each group, a column for each of its index's `inputs`.
  const double* const* const* inputs = nullptr;

  double products = 0;                       ///< Multiply-adds in each row's part of a multinomial logit's Hessian.
  std::size_t bytes = 0;                     ///< That a pass reads.
  std::span<const kernels::Stretch> memory;  ///< Where they lie: in the table, and in the packing's storage.

  [[nodiscard]] bool is_open(std::size_t slot, std::size_t row) const {
    return offset == nullptr || offset[cell(slot, row)] == 0;
  }
};

/// Blocks and the memory that they lie in.
struct Packing {
  std::vector<PackedBlock> blocks;
  kernels::Buffer<std::uint32_t> situations;
  std::unique_ptr<tbb::enumerable_thread_specific<kernels::Arena>> storage;
  double cells = 0;     ///< Numbers in all columns, shared or not.
  double bytes = 0;     ///< That a pass reads.
  double products = 0;  ///< Multiply-adds in a multinomial logit's Hessian.

  std::vector<double> appearances;  ///< Columns stored, by coordinate.
  std::vector<double> squares;      ///< Their weighted sums of squares.

  Packing& operator+=(const Packing& later);

  /// Of a multinomial logit's pass: the products, and a multiply-add on each cell for the utility, the mean and the
  /// gradient. Exponentials are not counted.
  [[nodiscard]] double hessian_flops() const { return 2 * (products + 3 * cells); }
};

/// Thrown for a missing value or an impossible choice. Finding the words for it is `refuse_unpackable`'s job.
struct Unpackable {};

class Packer {
 public:
  Packer(const Situations& situations, const Terms& terms, const Binding& binding, BlockStyle style);

  /// In parallel. `weights`, if given, multiply the situations' own.
  [[nodiscard]] Packing pack(kernels::Buffer<std::uint32_t> situations, std::span<const double> weights = {}) const;

  /// On this thread, appending to `blocks`.
  void pack(std::span<const std::uint32_t> situations, std::span<const double> weights, kernels::Arena& storage,
            std::vector<PackedBlock>& blocks) const;

 private:
  class Builder;

  /// Positions among a program's outputs.
  struct Recipe {
    std::size_t available;
    std::size_t remainder_at_start;
    std::vector<std::vector<std::size_t>> factors;  ///< By term.
    std::vector<std::size_t> inputs;
    std::vector<std::size_t> generic;  ///< The term of each generic coordinate.
    std::vector<bool> is_generic;      ///< By term.
  };

  const Situations& situations_;
  const Terms& terms_;
  const Binding& binding_;
  std::vector<Program> programs_;  ///< One for all alternatives of wide data, or one for each.
  std::vector<Recipe> recipes_;
  Arranger arranger_;
  mutable tbb::enumerable_thread_specific<kernels::Arena> scratch_;
};

}  // namespace logsum
