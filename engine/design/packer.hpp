// Evaluating terms straight into blocks.
#pragma once

#include <tbb/enumerable_thread_specific.h>

#include <memory>
#include <span>
#include <vector>

#include "engine/design/arranger.hpp"
#include "engine/design/zone_program.hpp"
#include "kernels/block.hpp"

namespace logsum {

/// Among zones, a packing holds only stubs: blocks with situations and weights, but no groups. `Packer::fill` makes the
/// rest for as long as a pass needs it.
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

  /// If not 0, it is equal in blocks whose remainders have the same inputs.
  std::uint64_t remainder_key = 0;

  [[nodiscard]] bool is_stub() const { return groups.empty(); }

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

  /// The whole block of a stub. It lasts until the arena is cleared.
  [[nodiscard]] PackedBlock fill(const PackedBlock& stub, kernels::Arena& arena) const;

  /// Fills each stub once, to check the data and to find the sums of squares.
  void survey(Packing& packing) const;

 private:
  class Builder;

  /// Positions among a program's outputs.
  struct Recipe {
    struct OfLookup {
      std::size_t index;
      std::vector<std::size_t> factors;
    };

    std::size_t available;
    std::size_t remainder_at_start;
    std::vector<std::pair<std::size_t, std::vector<std::size_t>>> factors;  ///< Of each term that is not looked up.
    std::vector<OfLookup> lookups;
    std::vector<std::size_t> inputs;
    std::vector<bool> is_generic;  ///< By term.
  };

  [[nodiscard]] PackedBlock make_stub(std::span<const std::uint32_t> situations, std::span<const double> weights,
                                      kernels::Arena& storage) const;
  /// The rows' own times `weights`, if there are any, and padded.
  [[nodiscard]] const double* weigh(std::span<const std::uint32_t> situations, std::span<const double> weights,
                                    kernels::Arena& storage) const;

  const Situations& situations_;
  const Terms& terms_;
  const Binding& binding_;
  std::vector<Program> programs_;            ///< One for all alternatives of wide data, or one for each.
  std::optional<ZoneProgram> zone_program_;  ///< In their place.
  bool has_zonal_remainder_ = false;      ///< It reads no pairs, so trips that agree in their own inputs can share it.
  std::vector<std::size_t> trip_inputs_;  ///< Those, among the outputs.
  std::vector<Recipe> recipes_;
  Arranger arranger_;
  mutable tbb::enumerable_thread_specific<kernels::Arena> scratch_;
};

}  // namespace logsum
