// Between the optimiser's variables and the coordinates that the kernels work on.
#pragma once

#include "engine/design/terms.hpp"
#include "engine/optimize/finite_sum.hpp"
#include "kernels/combinations.hpp"

namespace logsum {

using kernels::Order;
using optimize::Matrix;
using optimize::Vector;

/// The coordinates at one point, and their derivatives. Random ones are left at 0: a mixed model differentiates them
/// draw by draw, straight into the parameters' own coordinates.
class ChainRule {
 public:
  /// Classes count from 0 here.
  ChainRule(const Coordinates& layout, const Vector& parameters, Order order, std::size_t latent_class = 0);

  [[nodiscard]] const Coordinates& layout() const { return layout_; }
  [[nodiscard]] std::size_t latent_class() const { return latent_class_; }
  /// The value of a parameter's leaf, or of the class's.
  [[nodiscard]] double value_of(const Node& leaf) const {
    return leaf.kind == Kind::latent_class ? static_cast<double>(latent_class_ + 1) : coordinates_[leaf.index];
  }
  [[nodiscard]] Order order() const { return order_; }
  [[nodiscard]] std::span<const double> coordinates() const { return coordinates_; }
  /// Whether every coordinate has a value, and every λ is positive.
  [[nodiscard]] bool is_defined() const { return is_defined_; }

  [[nodiscard]] Vector gradient(std::span<const double> by_coordinate) const;
  /// The same for each row of a matrix.
  [[nodiscard]] Matrix gradients(const Eigen::Ref<const Matrix>& by_coordinate) const;

  /// Adds the same for a gradient in each row of a block.
  void add_gradients(kernels::Columns by_coordinate, kernels::ColumnSum& by_variable, kernels::Arena& arena) const;
  /// Jᵀ M J.
  [[nodiscard]] Matrix congruent(const kernels::HalfMatrix& by_coordinate) const;
  [[nodiscard]] Matrix congruent(Matrix by_coordinate) const;
  [[nodiscard]] optimize::Evaluation evaluation(const kernels::Sums& sums) const;
  /// From the sum of squares of each coordinate's columns to that of each parameter's. `mass` stands in for the nests'.
  [[nodiscard]] Vector sums_of_squares(std::vector<double> by_coordinate, double mass) const;

 private:
  /// Some computed coordinates, and the outputs of their jet.
  struct Outputs {
    const Coordinates::Computed* computed;
    std::vector<double> values;
  };

  template <class Visit>
  void for_each_slope(const Visit& visit) const;
  void compute(const Coordinates::Computed& computed);
  [[nodiscard]] bool is_vanished_share(std::size_t coordinate) const;

  const Coordinates& layout_;
  Order order_;
  std::size_t latent_class_;
  std::vector<Outputs> outputs_;
  std::vector<double> coordinates_;
  std::vector<bool> is_log_share_;
  bool is_defined_;
};

/// The coordinates' values in each of the classes.
std::vector<ChainRule> values_by_class(const Coordinates& layout, const Vector& parameters, std::size_t classes);

}  // namespace logsum
