// Linear combinations of columns.
#pragma once

#include <cstdint>

#include "kernels/block.hpp"
#include "kernels/memory.hpp"

namespace logsum::kernels {

/// `result` = `base` + Σ coefficients[coordinate] × column. A null `base` is zero; it may be `result` itself.
void combine(Columns columns, const double* coefficients, const double* base, double* result, std::size_t rows);

/// `sum` += `factor` × `values`.
inline void add_to(double* sum, const double* values, double factor, std::size_t rows) {
  const Column column{values, 0};
  combine({&column, 1}, &factor, sum, sum, rows);
}

/// A new column, `factor` × `values`.
inline double* scaled(const double* values, double factor, std::size_t rows, Arena& arena) {
  const Column column{values, 0};
  double* result = arena.allocate(rows);
  combine({&column, 1}, &factor, nullptr, result, rows);
  return result;
}

/// A new column, a × b.
double* multiply(const double* a, const double* b, std::size_t rows, Arena& arena);

/// `sum` += `factor` × `values`, for any number of rows that start anywhere.
void add_unaligned(double* sum, const double* values, double factor, std::size_t rows);

/// `result` = `from` - a × b.
void subtract_product(double from, const double* a, const double* b, double* result, std::size_t rows);

/// `values` = `values` × `factor` - a × b. A null `a` is zero.
void scale_and_subtract(double* values, const double* factor, const double* a, const double* b, std::size_t rows);

/// Adds to each of `sums` stacked columns a combination of `count` others. `factors` are by column, and then by sum.
void add_combinations(const double* columns, std::size_t count, const double* factors, std::size_t sums, double* result,
                      std::size_t rows);

/// A sparse vector in each row: one column for each coordinate that anything was added to.
class ColumnSum {
 public:
  /// At most `capacity` of the `coordinates` will be used.
  ColumnSum(std::size_t coordinates, std::size_t capacity, std::size_t rows, Arena& arena);

  /// Adds Σ factor × column over `slots` stacked slots.
  void add(Columns columns, const double* factor, std::size_t slots = 1);
  /// Adds each of the block's groups, with a factor for each slot and row.
  void add(const Block& block, const double* factor);
  /// Adds the columns times one number.
  void add_scaled(Columns columns, double factor);

  [[nodiscard]] Columns columns() const { return {columns_, count_}; }

  struct Target {
    double* values;
    bool is_new;  ///< The values are to be overwritten, not added to.
  };

  Target target(std::size_t coordinate) {
    std::uint32_t& position = positions_[coordinate];
    if (position < count_ && columns_[position].coordinate == coordinate) return {values_ + position * rows_, false};
    position = static_cast<std::uint32_t>(count_++);
    columns_[position] = {values_ + position * rows_, coordinate};
    return {values_ + position * rows_, true};
  }

 private:
  std::size_t rows_;
  std::size_t count_ = 0;
  std::uint32_t* positions_;
  Column* columns_;
  double* values_;
};

/// The number of columns in all groups.
inline std::size_t column_count(const Block& block) {
  std::size_t count = 0;
  for (const Group& group : block.groups) count += group.columns.size();
  return count;
}

}  // namespace logsum::kernels
