// The layout that all likelihood kernels read, and the sums that they write.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/half_matrix.hpp"

namespace logsum::kernels {

/// The derivative of something, row by row, with respect to one coordinate of the model.
struct Column {
  const double* values = nullptr;
  std::size_t coordinate = 0;
};
using Columns = std::span<const Column>;

/// Many columns of which each cell has only one, as a family of parameters has a dummy for each level.
struct IndexedColumn {
  const double* values;
  const std::uint32_t* levels;  ///< By cell: a position among the coordinates.
  std::span<const std::size_t> coordinates;
};

/// Consecutive slots whose utilities have the same terms. Each column holds the first slot's rows, then the next's.
/// A named alternative is a group of one slot; an unlabelled choice set is one group of many.
struct Group {
  std::size_t index = 0;  ///< Which of the family's indices it is. In a choice, that is its alternative.
  std::size_t first_slot = 0;
  std::size_t slots = 1;
  Columns columns;                              ///< Only those that are not zero throughout the block.
  std::span<const IndexedColumn> indexed = {};  ///< Only a ragged block has any.
};

/// Some choice situations, one to a row, with SIMD lanes running along the rows. A slot is a place in a choice set.
///
/// A ragged block has one group, whose columns hold one situation's whole set, then the next's, as long data does.
/// There `slots` × `rows` is only the length of a column, and the cells outside every set are padding. Several
/// rows may share one set, as trips from one origin do.
struct Block {
  std::size_t rows = 0;  ///< A multiple of `line_lanes`.
  std::size_t slots = 0;
  std::span<const Group> groups;
  const double* chosen = nullptr;         ///< The slot chosen in each row, or the level observed.
  const double* weight = nullptr;         ///< 0 in rows that only pad the block.
  std::span<const std::uint32_t> starts;  ///< If it is ragged: the first cell of each set, and the end of the last.

  const double* marks = nullptr;  ///< By slot and row: its rank or its count, in a family that has those.
  bool in_pairs = false;          ///< Whether the Hessian is least work a pair of alternatives at a time.

  std::span<const std::uint32_t> shared_sets = {};  ///< The set of each row, unless each has its own.
  std::span<const std::size_t> alternatives = {};   ///< For the nests: that of each group, if its index does not say.

  [[nodiscard]] bool is_ragged() const { return !starts.empty(); }
  // Of a ragged block.
  [[nodiscard]] std::size_t sets() const { return starts.size() - 1; }
  [[nodiscard]] std::size_t set_of(std::size_t row) const { return shared_sets.empty() ? row : shared_sets[row]; }
  [[nodiscard]] std::size_t rows_in_use() const { return shared_sets.empty() ? sets() : shared_sets.size(); }

  [[nodiscard]] std::size_t slots_in(std::size_t row) const {
    return is_ragged() ? starts[set_of(row) + 1] - starts[set_of(row)] : slots;
  }
  /// The position in anything that is stored by slot and row.
  [[nodiscard]] std::size_t cell(std::size_t slot, std::size_t row) const {
    return is_ragged() ? starts[set_of(row)] + slot : slot * rows + row;
  }
};

/// How many derivatives are wanted.
enum class Order { value, gradient, hessian };

/// The loss (minus the log likelihood) of some situations, and its derivatives by coordinate.
struct Sums {
  double loss = 0;
  std::vector<double> gradient;
  HalfMatrix hessian;
  HalfMatrix score_products;  ///< Empty, unless the caller makes room.

  Sums(std::size_t coordinates, Order order)
      : gradient(order >= Order::gradient ? coordinates : 0), hessian(order == Order::hessian ? coordinates : 0) {}

  Sums& operator+=(const Sums& other) {
    loss += other.loss;
    for (std::size_t index = 0; index < gradient.size(); ++index) gradient[index] += other.gradient[index];
    hessian += other.hessian;
    score_products += other.score_products;
    return *this;
  }
};

}  // namespace logsum::kernels
