#include "kernels/half_matrix.hpp"

#include "kernels/parallel.hpp"

namespace logsum::kernels {

double* HalfMatrix::open(std::size_t index) {
  rows_[index] = &entries_[open_rows_++ * size()];
  std::fill_n(rows_[index], size(), 0.0);
  return rows_[index];
}

HalfMatrix& HalfMatrix::operator+=(const HalfMatrix& other) {
  const double* fresh = entries_.data() + open_rows_ * size();  // The rows from here on are copied, not added to.
  for (std::size_t index = 0; index < size(); ++index) {
    if (other.rows_[index] != nullptr && rows_[index] == nullptr) rows_[index] = &entries_[open_rows_++ * size()];
  }
  for_each_strip(size(), 8 * line_lanes, [&](std::size_t index, std::size_t end) {
    for (; index < end; ++index) {
      const double* added = other.rows_[index];
      double* own = rows_[index];
      if (added == nullptr) continue;
      own >= fresh ? std::copy_n(added, size(), own) : std::transform(own, own + size(), added, own, std::plus<>());
    }
  });
  return *this;
}

void HalfMatrix::write_sum(double* matrix) const {
  const std::size_t side = size();
  const std::vector<double> zeros(side);
  std::vector<const double*> rows(rows_.begin(), rows_.end());
  std::ranges::replace(rows, nullptr, zeros.data());
  for_each_strip(side, 4 * line_lanes, [&](std::size_t begin, std::size_t end) {
    for (std::size_t first = 0; first < side; first += 8 * line_lanes) {  // So that what is read across stays in cache.
      for (std::size_t j = begin; j < end; ++j) {
        for (std::size_t i = first, last = std::min(side, first + 8 * line_lanes); i < last; ++i)
          matrix[j * side + i] = rows[j][i] + rows[i][j];
      }
    }
  });
}

}  // namespace logsum::kernels
