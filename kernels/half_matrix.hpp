// The matrix that products are summed in.
#pragma once

#include <vector>

#include "kernels/memory.hpp"
#include "kernels/read_ahead.hpp"

namespace logsum::kernels {

/// A square matrix T that stands for the symmetric T + Tᵀ, so that a kernel may add an entry on either side. A row
/// takes no time or memory until it is used, because a thread's part of sorted data meets few of a thousand dummies.
class HalfMatrix {
 public:
  explicit HalfMatrix(std::size_t size = 0) : rows_(size), entries_(size * size) {}

  [[nodiscard]] std::size_t size() const { return rows_.size(); }
  [[nodiscard]] double* row(std::size_t index) { return rows_[index] != nullptr ? rows_[index] : open(index); }

  HalfMatrix& operator+=(const HalfMatrix& other);

  /// Writes T + Tᵀ.
  void write_sum(double* matrix) const;

  ReadAhead read_ahead;  ///< For the products into this matrix to fetch.

 private:
  double* open(std::size_t index);

  std::vector<double*> rows_;
  Buffer<double> entries_;
  std::size_t open_rows_ = 0;
};

}  // namespace logsum::kernels
