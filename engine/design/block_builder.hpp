// The making of one block.
#pragma once

#include <optional>

#include "engine/design/packer.hpp"
#include "kernels/packing.hpp"

namespace logsum {

class Packer::Builder {
 public:
  Builder(const Packer& packer, std::span<const std::uint32_t> situations, kernels::Arena& scratch,
          kernels::Arena& storage);

  /// Throws `Unpackable`.
  PackedBlock build(std::span<const double> weights);

 private:
  /// Neither column is set for a term that is zero throughout.
  struct TermColumn {
    std::size_t term = 0;
    double* own = nullptr;           ///< In scratch memory.
    const double* shared = nullptr;  ///< Already stored.

    explicit operator bool() const { return own != nullptr || shared != nullptr; }
  };

  struct Part : Arrangement::Part {
    std::span<TermColumn> terms;  ///< Those that may not be zero, in their order.
    std::span<kernels::IndexedColumn> indexed;
    const double** inputs = nullptr;
  };

  /// A program's output, examined when it is first needed.
  struct Output {
    const double* values = nullptr;
    kernels::Content content = kernels::Content::numbers;
    const double* stored = nullptr;
    bool is_borrowed = false;
  };

  /// The levels of a lookup that a part has.
  struct Found {
    std::span<const std::uint32_t> levels;
    std::uint32_t* positions;  ///< Among those, by cell, or `Lookup::none`.
  };

  void run(const Arrangement::Part& part);
  Output& output(std::size_t position);
  const double* store_once(Output& output);
  /// Stores what is in scratch memory, unless that lasts as long.
  const double* keep(const double* values);
  TermColumn product(const Part& part, std::span<const std::size_t> positions, bool is_generic,
                     Output* dummy = nullptr);
  Found look_up(const Part& part, const Lookup& lookup, std::size_t index);
  void add_terms_found(Part& part, const Lookup& lookup, const Recipe::OfLookup& recipe, Found found);
  void add_indexed(Part& part, const Lookup& lookup, const Recipe::OfLookup& recipe, Found found);
  void add_term(Part& part, std::size_t term, std::span<const std::size_t> factors, Output* dummy = nullptr);
  void store_inputs(Part& part);
  bool open(Part& part);
  void evaluate(Part& part);
  void subtract_common_levels();
  void subtract_level(std::span<double** const> columns);

  void store_groups(PackedBlock& block);
  void plan_hessian(PackedBlock& block);
  [[nodiscard]] std::uint32_t slot_of(std::size_t which) const;
  void store_chosen(PackedBlock& block);
  void store_marks(PackedBlock& block);
  void store_rows(PackedBlock& block, std::span<const double> weights);

  const Packer& packer_;
  const Situations& all_;
  std::span<const std::uint32_t> own_;
  Arrangement arrangement_;
  std::size_t rows_;
  kernels::Arena& scratch_;
  kernels::Arena& storage_;
  std::span<Part> parts_;
  std::vector<kernels::Stretch> memory_;  ///< As in `PackedBlock`.
  std::span<const Operand> results_;
  Output* outputs_ = nullptr;
  Output ones_;
  std::uint32_t* first_slots_ = nullptr;  ///< By index.
  double* spare_ = nullptr;
  std::uint64_t remainder_key_ = 0;
  std::size_t cells_ = 0;  ///< In each of the results.
};

}  // namespace logsum
