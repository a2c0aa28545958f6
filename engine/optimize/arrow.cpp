// With the blocks D, the border A and their cross part C, the inverse is D⁻¹ + V S⁻¹ Vᵀ, where S = A - Cᵀ D⁻¹ C is the
// Schur complement and V stacks -D⁻¹ C on the identity.
#include "engine/optimize/arrow.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum::optimize {
namespace {

constexpr Index least_size = 200;
constexpr std::size_t largest_block = 32;

/// Calls `visit(row)` for each entry of a column that is not zero, until it returns false.
template <class Visit>
void for_each_nonzero(const Matrix& matrix, Index column, const Visit& visit) {
  const std::span values(matrix.col(column).data(), matrix.rows());
  const std::size_t whole_lines = values.size() / kernels::line_lanes * kernels::line_lanes;
  std::vector<kernels::Marks> marks(kernels::chunk_count(whole_lines, kernels::marks_per_word));
  kernels::mark_nonzero(values.first(whole_lines), marks.data());
  for (std::size_t word = 0; word < marks.size(); ++word) {
    for (kernels::Marks left = marks[word]; left != 0; left &= left - 1) {
      if (!visit(static_cast<Index>(word * kernels::marks_per_word + std::countr_zero(left)))) return;
    }
  }
  for (std::size_t row = whole_lines; row < values.size(); ++row) {
    if (values[row] != 0 && !visit(static_cast<Index>(row))) return;
  }
}

Matrix times_blocks(const std::vector<DiagonalBlock>& blocks, const Matrix& matrix) {
  Matrix product = Matrix::Zero(matrix.rows(), matrix.cols());
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (const auto& [indices, values] : blocks) {
      for (Index j = 0; j < values.cols(); ++j) {
        for (Index i = 0; i < values.rows(); ++i)
          product(indices[i], column) += values(i, j) * matrix(indices[j], column);
      }
    }
  }
  return product;
}

/// The lower triangle is summed and mirrored, which keeps the sum symmetric to the last bit.
void add_mirrored(Index row, Index column, double value, Matrix& sum) {
  if (row >= column) sum(column, row) = sum(row, column) += value;
}

}  // namespace

std::optional<ArrowShape> ArrowShape::of(const Matrix& matrix) {
  const Index size = matrix.rows();
  if (size < least_size) return std::nullopt;
  const auto most_in_border = static_cast<std::size_t>(size / 4);
  ArrowShape shape;
  std::vector<Indices> neighbours(size);
  std::vector<bool> is_placed(size);
  const auto find_neighbours = [&](std::size_t column) {
    for_each_nonzero(matrix, static_cast<Index>(column), [&, &own = neighbours[column]](Index row) {
      own.push_back(row);
      return own.size() <= most_in_border + largest_block;
    });
  };
  kernels::for_each_index(neighbours.size(), find_neighbours, 64);
  for (Index column = 0; column < size; ++column) {
    is_placed[column] = neighbours[column].size() > most_in_border + largest_block;
    if (is_placed[column]) shape.border.push_back(column);
    if (shape.border.size() > most_in_border) return std::nullopt;
  }
  for (Index first = 0; first < size; ++first) {
    if (is_placed[first]) continue;
    is_placed[first] = true;
    Indices& block = shape.blocks.emplace_back(1, first);
    for (std::size_t next = 0; next < block.size(); ++next) {
      for (const Index other : neighbours[block[next]]) {
        if (!is_placed[other]) block.push_back(other);
        is_placed[other] = true;
      }
      if (block.size() > largest_block) return std::nullopt;
    }
  }
  return shape;
}

std::optional<ArrowInverse> ArrowShape::invert(const Matrix& matrix, double shift) const {
  const auto factorise = [shift](Matrix part) {
    part.diagonal().array() += shift;
    return Eigen::LLT<Matrix>(part);
  };
  const auto is_positive = [](const Eigen::LLT<Matrix>& factor) {
    return factor.info() == Eigen::Success && factor.matrixLLT().allFinite();
  };
  ArrowInverse inverse;
  for (const Indices& block : blocks) {
    const auto factor = factorise(matrix(block, block));
    if (!is_positive(factor)) return std::nullopt;
    const Matrix own = factor.solve(Matrix::Identity(std::ssize(block), std::ssize(block)));
    inverse.blocks.push_back({block, own.selfadjointView<Eigen::Lower>()});
  }
  const Matrix cross = matrix(Eigen::indexing::all, border);
  Matrix stacked = -times_blocks(inverse.blocks, cross);
  stacked(border, Eigen::indexing::all) = Matrix::Identity(cross.cols(), cross.cols());
  const auto schur = factorise(product_with_transpose(cross.transpose(), stacked.transpose()));
  if (!is_positive(schur)) return std::nullopt;
  inverse.narrow = product_with_transpose(stacked, schur.matrixL().solve(Matrix::Identity(cross.cols(), cross.cols())));
  return inverse;
}

double ArrowInverse::trace() const {
  return std::transform_reduce(blocks.begin(), blocks.end(), narrow.squaredNorm(), std::plus<>(),
                               [](const DiagonalBlock& block) { return block.values.trace(); });
}

Vector ArrowInverse::times(const Vector& vector) const {
  return times_blocks(blocks, vector) + narrow * (narrow.transpose() * vector);
}

Matrix ArrowInverse::dense() const {
  Matrix matrix = outer_square(narrow);
  for (const auto& [indices, values] : blocks) matrix(indices, indices) += values;
  return matrix;
}

/// DFD + WUᵀ + UWᵀ, where W = DFU + U (UᵀFU) / 2.
Matrix ArrowInverse::sandwich(const Matrix& filling) const {
  const Matrix filled = product_with_transpose(filling, narrow.transpose());
  const Matrix inner = product_with_transpose(narrow.transpose(), filled.transpose());
  Matrix sum = symmetrised_product(times_blocks(blocks, filled) + product_with_transpose(narrow, inner / 2), narrow);
  std::vector<std::pair<const DiagonalBlock*, Index>> homes(narrow.rows());  // Each row's block, and its place there.
  for (const DiagonalBlock& block : blocks) {
    for (Index place = 0; const Index index : block.indices) homes[index] = {&block, place++};
  }
  for (Index column = 0; column < filling.cols(); ++column) {
    if (homes[column].first == nullptr) continue;
    for_each_nonzero(filling, column, [&](Index row) {
      const auto [left, i] = homes[row];
      const auto [right, j] = homes[column];
      for (Index a = 0; left != nullptr && a < left->values.rows(); ++a) {
        for (Index b = 0; b < right->values.rows(); ++b)
          add_mirrored(left->indices[a], right->indices[b],
                       left->values(a, i) * filling(row, column) * right->values(j, b), sum);
      }
      return true;
    });
  }
  return sum;
}

ArrowInverse ArrowInverse::embedded(const Indices& places, const Vector& unit) const {
  ArrowInverse larger{blocks, Matrix::Zero(unit.size(), narrow.cols())};
  larger.narrow(places, Eigen::indexing::all) = unit(places).cwiseInverse().asDiagonal() * narrow;
  for (auto& [indices, values] : larger.blocks) {
    for (Index& index : indices) index = places[index];
    const Vector own = unit(indices);
    values.array() /= (own * own.transpose()).array();
  }
  return larger;
}

}  // namespace logsum::optimize
