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

  /// Adds each node's gradient. Unless `hessian` is empty, it adds the second derivatives times the weights too.
  void differentiate(std::size_t person, const double* standard, std::size_t stride, std::size_t lanes,
                     const double* weights, kernels::ColumnSum& scores, kernels::HalfMatrix& hessian,
                     kernels::Arena& arena) const;

 private:
  [[nodiscard]] kernels::Columns columns_of(const double* standard, std::size_t stride, kernels::Arena& arena) const;
  void add_hessian(std::size_t person, kernels::Columns z, std::size_t lanes, const double* weights,
                   kernels::HalfMatrix& hessian) const;

  const HeldTastes& held_;
  optimize::Index size_;
  std::vector<double> changes_;  ///< Of each entry, since the nodes were placed.
  Matrix inverse_;               ///< M.
  Matrix precision_;             ///< Mᵀ M.
  Matrix turn_;                  ///< From the nodes as they were placed to z, transposed.
  double log_volume_;            ///< The change in ln |det L|.
};

/// Σ weight × v vᵀ, where v is the columns followed by 1. Their coordinates must count from 0.
Matrix moments_of(kernels::Columns columns, const double* weights, std::size_t lanes);

}  // namespace logsum
