// The normal density of held tastes t = m + L z, at one point and in one class.
//
// With M = L⁻¹, z = M (t - m) and u = Mᵀ z, the loss is |z|² / 2 + ln |det L|. A coordinate e of the taste i multiplies
// r_e, which is a person's data in m and z_j in L. Its slope is -u_i r_e, plus M_ji if it is in L.
#pragma once

#include "engine/mixing/held_tastes.hpp"

namespace logsum {

class TasteDensity {
 public:
  TasteDensity(const HeldTastes& held, const ChainRule& point);

  /// Changes a person's standard normal nodes, which are `stride` apart by variable, to those that give the same tastes
  /// at this point. Their weights follow the density.
  void move(std::size_t person, double* standard, std::size_t stride, double* log_weights, kernels::Arena& arena) const;

  /// Some nodes, of one person or of several.
  struct Rows {
    const double* standard = nullptr;  ///< As `move` has left them.
    std::size_t stride = 0;
    std::size_t lanes = 0;
    const double* data = nullptr;  ///< As `data_of` gives it.
  };

  /// A column for each entry that has data. The lanes beyond the people are the last one's.
  const double* data_of(std::span<const std::uint32_t> people, std::size_t lanes, kernels::Arena& arena) const;

  /// Adds each row's gradient. Unless `hessian` is empty, it adds the second derivatives times the weights too.
  void differentiate(const Rows& rows, const double* weights, kernels::ColumnSum& scores, kernels::HalfMatrix& hessian,
                     kernels::Arena& arena) const;

 private:
  [[nodiscard]] kernels::Columns columns_of(const double* standard, std::size_t stride, kernels::Arena& arena) const;
  void add_hessian(const Matrix& moments, kernels::HalfMatrix& hessian) const;

  const HeldTastes& held_;
  optimize::Index size_;
  /// The r of each entry, as a position among the z, then 1, and then the columns of data.
  std::vector<optimize::Index> regressors_;
  optimize::Index regressor_count_;
  std::vector<double> changes_;  ///< Of each entry, since the nodes were placed.
  Matrix inverse_;               ///< M.
  Matrix precision_;             ///< Mᵀ M.
  Matrix turn_;                  ///< From the nodes as they were placed to z, transposed.
  double log_volume_;            ///< The change in ln |det L|.
};

}  // namespace logsum
