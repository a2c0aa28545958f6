#include "engine/mixing/taste_density.hpp"

#include <Eigen/LU>
#include <numeric>

#include "kernels/draws.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

using Entry = HeldTastes::Entry;
using optimize::Index;

double data_of(const Entry& entry, std::size_t person) { return entry.data ? (*entry.data)[person] : 1; }

}  // namespace

TasteDensity::TasteDensity(const HeldTastes& held, const ChainRule& point)
    : held_(held), size_(std::ssize(held.variables)) {
  const std::vector<double>& anchored = held.anchored[point.latent_class()];
  Matrix factor = Matrix::Zero(size_, size_);
  Matrix anchored_factor = factor;
  for (const Entry& entry : held.entries) {
    changes_.push_back(point.coordinates()[entry.coordinate] - anchored[entry.coordinate]);
    if (!entry.variable) continue;
    factor(entry.taste, *entry.variable) = point.coordinates()[entry.coordinate];
    anchored_factor(entry.taste, *entry.variable) = anchored[entry.coordinate];
  }
  inverse_ = factor.partialPivLu().inverse();
  precision_ = inverse_.transpose() * inverse_;
  turn_ = (inverse_ * anchored_factor).transpose();
  log_volume_ = -std::log(std::abs(turn_.partialPivLu().determinant()));
}

kernels::Columns TasteDensity::columns_of(const double* standard, std::size_t stride, kernels::Arena& arena) const {
  auto* columns = arena.allocate<kernels::Column>(held_.variables.size());
  for (std::size_t j = 0; j < held_.variables.size(); ++j) columns[j] = {standard + held_.variables[j] * stride, j};
  return {columns, held_.variables.size()};
}

void TasteDensity::move(std::size_t person, double* standard, std::size_t stride, double* log_weights,
                        kernels::Arena& arena) const {
  constexpr std::size_t stretch = 256;
  Vector drift = Vector::Zero(size_);
  for (std::size_t index = 0; const Entry& entry : held_.entries) {
    const double change = changes_[index++];
    if (!entry.variable) drift[entry.taste] -= change * data_of(entry, person);
  }
  drift = inverse_ * drift;
  double* moved = arena.allocate(held_.variables.size() * stretch);
  for (std::size_t first = 0; first < stride; first += stretch) {
    const std::size_t lanes = std::min(stretch, stride - first);
    const kernels::Columns placed = columns_of(standard + first, stride, arena);
    for (Index i = 0; i < size_; ++i) {
      double* z = moved + i * stretch;
      std::fill_n(z, lanes, drift[i]);
      kernels::combine(placed, turn_.col(i).data(), z, z, lanes);
    }
    for (std::size_t j = 0; j < held_.variables.size(); ++j)
      kernels::move_normal(standard + held_.variables[j] * stride + first, moved + j * stretch,
                           j == 0 ? log_volume_ : 0, log_weights + first, lanes);
  }
}

void TasteDensity::differentiate(std::size_t person, const double* standard, std::size_t stride, std::size_t lanes,
                                 const double* weights, kernels::ColumnSum& scores, kernels::HalfMatrix& hessian,
                                 kernels::Arena& arena) const {
  const kernels::Columns z = columns_of(standard, stride, arena);
  double* u = arena.allocate(z.size() * lanes);
  for (Index i = 0; i < size_; ++i) kernels::combine(z, inverse_.col(i).data(), nullptr, u + i * lanes, lanes);
  for (const Entry& entry : held_.entries) {
    const kernels::Column own{u + entry.taste * lanes, entry.coordinate};
    if (entry.variable) {
      kernels::subtract_product(inverse_(*entry.variable, entry.taste), own.values, z[*entry.variable].values,
                                scores.target(entry.coordinate).values, lanes);
    } else {
      scores.add_scaled({&own, 1}, -data_of(entry, person));
    }
  }
  if (hessian.size() > 0) add_hessian(person, z, lanes, weights, hessian);
}

/// The second derivatives are quadratic in z, so its moments are all that their mean needs.
void TasteDensity::add_hessian(std::size_t person, kernels::Columns z, std::size_t lanes, const double* weights,
                               kernels::HalfMatrix& hessian) const {
  const Matrix moments = moments_of(z, weights, lanes);  // Of (z, 1).
  const Matrix with_u = inverse_.transpose() * moments.topRows(size_);
  for (const Entry& e : held_.entries) {
    const Index j = e.variable.value_or(size_);
    double* row = hessian.row(e.coordinate);
    for (const Entry& f : held_.entries) {
      const Index l = f.variable.value_or(size_);
      double sum = precision_(e.taste, f.taste) * moments(j, l);
      if (f.variable) sum += inverse_(l, e.taste) * with_u(f.taste, j);
      if (e.variable) sum += inverse_(j, f.taste) * with_u(e.taste, l);
      if (e.variable && f.variable) sum -= inverse_(j, f.taste) * inverse_(l, e.taste) * moments(size_, size_);
      row[f.coordinate] += 0.5 * sum * data_of(e, person) * data_of(f, person);
    }
  }
}

Matrix moments_of(kernels::Columns columns, const double* weights, std::size_t lanes) {
  const std::size_t size = columns.size();
  kernels::HalfMatrix products(size + 1);
  kernels::add_cross_product(columns, weights, lanes, products);
  kernels::add_dot_products(columns, weights, lanes, products.row(size));
  products.row(size)[size] = std::reduce(weights, weights + lanes) / 2;
  Matrix moments(size + 1, size + 1);
  products.write_sum(moments.data());
  return moments;
}

}  // namespace logsum
