#include "engine/mixing/taste_density.hpp"

#include <Eigen/LU>

#include "kernels/draws.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

using Entry = HeldTastes::Entry;
using optimize::Index;

}  // namespace

TasteDensity::TasteDensity(const HeldTastes& held, const ChainRule& point)
    : held_(held), size_(std::ssize(held.variables)), regressor_count_(size_ + 1) {
  const std::vector<double>& anchored = held.anchored[point.latent_class()];
  Matrix factor = Matrix::Zero(size_, size_);
  Matrix anchored_factor = factor;
  for (const Entry& entry : held.entries) {
    changes_.push_back(point.coordinates()[entry.coordinate] - anchored[entry.coordinate]);
    regressors_.push_back(entry.data ? regressor_count_++ : entry.variable.value_or(size_));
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
  Eigen::Map<Vector> drift(arena.filled(held_.variables.size(), 0.0), size_);
  for (std::size_t index = 0; const Entry& entry : held_.entries) {
    const double change = changes_[index++];
    if (!entry.variable) drift -= change * (entry.data ? (*entry.data)[person] : 1) * inverse_.col(entry.taste);
  }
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

const double* TasteDensity::data_of(std::span<const std::uint32_t> people, std::size_t lanes,
                                    kernels::Arena& arena) const {
  double* data = arena.allocate(static_cast<std::size_t>(regressor_count_ - size_ - 1) * lanes);
  for (double* next = data; const Entry& entry : held_.entries) {
    for (std::size_t lane = 0; entry.data && lane < lanes; ++lane)
      *next++ = (*entry.data)[people[std::min(lane, people.size() - 1)]];
  }
  return data;
}

void TasteDensity::differentiate(const Rows& rows, const double* weights, kernels::ColumnSum& scores,
                                 kernels::HalfMatrix& hessian, kernels::Arena& arena) const {
  const std::size_t lanes = rows.lanes;
  const kernels::Columns z = columns_of(rows.standard, rows.stride, arena);
  const auto count = static_cast<std::size_t>(regressor_count_);
  const std::span r(arena.allocate<kernels::Column>(count), count);
  std::ranges::copy(z, r.begin());
  r[z.size()] = {arena.filled(lanes, 1.0), z.size()};
  for (std::size_t j = z.size() + 1; j < count; ++j) r[j] = {rows.data + (j - z.size() - 1) * lanes, j};

  double* u = arena.allocate(z.size() * lanes);
  for (Index i = 0; i < size_; ++i) kernels::combine(z, inverse_.col(i).data(), nullptr, u + i * lanes, lanes);
  for (std::size_t index = 0; const Entry& entry : held_.entries) {
    kernels::subtract_product(entry.variable ? inverse_(*entry.variable, entry.taste) : 0, u + entry.taste * lanes,
                              r[regressors_[index++]].values, scores.target(entry.coordinate).values, lanes);
  }
  if (hessian.size() == 0) return;
  kernels::HalfMatrix products(count);
  kernels::add_cross_product(r, weights, lanes, products);
  Matrix moments(count, count);
  products.write_sum(moments.data());
  add_hessian(moments, hessian);
}

/// The second derivatives are quadratic in the r, so their weighted products are all that the sum needs.
void TasteDensity::add_hessian(const Matrix& moments, kernels::HalfMatrix& hessian) const {
  const Matrix with_u = inverse_.transpose() * moments.topRows(size_);
  for (std::size_t first = 0; const Entry& e : held_.entries) {
    const Index j = regressors_[first++];
    double* row = hessian.row(e.coordinate);
    for (std::size_t second = 0; const Entry& f : held_.entries) {
      const Index l = regressors_[second++];
      double sum = precision_(e.taste, f.taste) * moments(j, l);
      if (f.variable) sum += inverse_(l, e.taste) * with_u(f.taste, j);
      if (e.variable) sum += inverse_(j, f.taste) * with_u(e.taste, l);
      if (e.variable && f.variable) sum -= inverse_(j, f.taste) * inverse_(l, e.taste) * moments(size_, size_);
      row[f.coordinate] += 0.5 * sum;
    }
  }
}

}  // namespace logsum
