// Each row's level lies between two bounds, a below and b above, in units of the scale. The loss -ln(F(b) - F(a)) and
// its derivatives in a and b come first; the chain rule then spreads them over the index, thresholds and scale.
#include "kernels/ordered.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/ordered.cpp"
#include <hwy/foreach_target.h>

#include "kernels/distributions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

constexpr double far_away = 1e100;  // The outer bound of the first and last levels. Unlike infinity, 0 times it is 0.

/// The loss, and its derivatives by the bounds that each name spells.
struct Interval {
  Vec loss, a, b, aa, ab, bb;
};

/// F(b) - F(a) = F(b) F(-a) (1 - e^(a - b)), a product in which nothing cancels.
HWY_INLINE Interval logit_interval(Vec a, Vec b, Vec width) {
  const Vec one = splat(1);
  const Vec odds_a = exp_of_negative(hn::Neg(hn::Abs(a)));
  const Vec odds_b = exp_of_negative(hn::Neg(hn::Abs(b)));
  const Vec excess = exp_of_negative(hn::Neg(width));
  const Vec near = width * (one - width * (splat(0.5) - width * (splat(1.0 / 6) - width * splat(1.0 / 24))));
  const Vec gap = IfThenElse(width < splat(1e-3), near, one - excess);
  const Vec over_a = one / (one + odds_a);
  const Vec over_b = one / (one + odds_b);
  const Vec over_gap = one / gap;
  const Vec push = excess * over_gap;
  return {hn::Max(a, zero()) - hn::Min(b, zero()) - raw_log(over_a * over_b * gap),
          IfThenElse(a < zero(), odds_a, one) * over_a + push,
          hn::Neg(IfThenElse(b > zero(), odds_b, one) * over_b + push),
          MulAdd(odds_a * over_a, over_a, push * over_gap),
          hn::Neg(push * over_gap),
          MulAdd(odds_b * over_b, over_b, push * over_gap)};
}

/// It works in the lower tail, by symmetry, with the density at the nearer bound factored out.
HWY_INLINE Interval probit_interval(Vec a, Vec b, const std::array<double, 24>& series) {
  const Mask is_flipped = a + b > zero();
  const Vec far = IfThenElse(is_flipped, hn::Neg(b), a);
  const Vec near = IfThenElse(is_flipped, hn::Neg(a), b);
  const Vec inner = hn::Min(near, zero());
  const Vec bell_near = bell(hn::Max(near, zero()));
  const Vec bell_far = exp_of_negative(splat(0.5) * (inner - far) * (inner + far));
  const Vec tail_near = scaled_tail(near, series) * bell_near;
  const Vec mass = IfThenElse(near > zero(), splat(1) - tail_near, tail_near) - scaled_tail(far, series) * bell_far;
  const Vec over_mass = splat(normal_peak) / mass;
  const Vec ratio_a = IfThenElse(is_flipped, bell_near, bell_far) * over_mass;
  const Vec ratio_b = IfThenElse(is_flipped, bell_far, bell_near) * over_mass;
  const Vec log_mass = IfThenElse(mass > zero(), raw_log(mass), splat(-infinity));
  return {splat(0.5) * inner * inner - log_mass,
          ratio_a,
          hn::Neg(ratio_b),
          ratio_a * (ratio_a - a),
          hn::Neg(ratio_a * ratio_b),
          ratio_b * (ratio_b + b)};
}

class OrderedBlock {
 public:
  OrderedBlock(const LossRequest& request, bool has_scale, Arena& arena)
      : request_(request),
        rows_(request.block.rows),
        slots_(request.block.slots),
        thresholds_(slots_ - (has_scale ? 2 : 1)),
        has_scale_(has_scale),
        loss_(arena.allocate(rows_)),
        residual_(arena.allocate(slots_ * rows_)) {
    if (request.order != Order::hessian) return;
    curvature_ = arena.filled<double*>(pair_of(slots_, 0), nullptr);
    for (std::size_t j = 0; j < slots_; ++j) {
      for (std::size_t k = 0; k <= j; ++k) {
        if (k == 0 || k + 1 >= j || j > thresholds_) curvature_[pair_of(j, k)] = arena.allocate(rows_);
      }
    }
  }

  Losses run(Link link) {
    const std::array<double, 24>* series = link == Link::probit ? &tail_series() : nullptr;
    for (std::size_t row = 0; row < rows_; row += lanes) {
      const Vec level = load(request_.block.chosen + row);
      const Vec scale = has_scale_ ? index(slots_ - 1, row) : splat(1);
      Mask is_defined = scale > zero();
      Vec lower = splat(-far_away);
      Vec upper = splat(far_away);
      for (std::size_t slot = 1; slot <= thresholds_; ++slot) {
        lower = IfThenElse(is_lower(slot, level), index(slot, row), lower);
        upper = IfThenElse(is_upper(slot, level), index(slot, row), upper);
        if (slot > 1) is_defined = hn::And(is_defined, index(slot, row) > index(slot - 1, row));
      }
      const Vec unit = has_scale_ ? splat(1) / scale : scale;
      const Vec a = (lower - index(0, row)) * unit;
      const Vec b = (upper - index(0, row)) * unit;
      const Interval interval =
          series != nullptr ? probit_interval(a, b, *series) : logit_interval(a, b, (upper - lower) * unit);
      store(loss_ + row, IfThenElse(is_defined, interval.loss, hn::NaN(tag)));
      if (request_.order >= Order::gradient) store_residuals(row, level, a, b, unit, interval);
      if (request_.order == Order::hessian) store_curvature(row, level, a, b, unit * unit, interval);
    }
    return {.loss = loss_, .residual = residual_, .curvature = curvature_};
  }

 private:
  [[nodiscard]] HWY_INLINE Vec index(std::size_t slot, std::size_t row) const {
    return load(request_.utility + slot * rows_ + row);
  }
  static HWY_INLINE Mask is_lower(std::size_t slot, Vec level) { return level == splat(static_cast<double>(slot)); }
  static HWY_INLINE Mask is_upper(std::size_t slot, Vec level) { return is_lower(slot - 1, level); }
  /// A threshold's part in each row: that of the bound which it is there, if it is either.
  static HWY_INLINE Vec as_bound(std::size_t slot, Vec level, Vec as_lower, Vec as_upper) {
    return IfThenElse(is_lower(slot, level), as_lower, IfThenElseZero(is_upper(slot, level), as_upper));
  }

  HWY_INLINE void store_residuals(std::size_t row, Vec level, Vec a, Vec b, Vec unit, const Interval& by) {
    store(residual_ + row, hn::Neg(unit) * (by.a + by.b));
    for (std::size_t slot = 1; slot <= thresholds_; ++slot)
      store(residual_ + slot * rows_ + row, unit * as_bound(slot, level, by.a, by.b));
    if (has_scale_) store(residual_ + (slots_ - 1) * rows_ + row, hn::Neg(unit) * (a * by.a + b * by.b));
  }

  HWY_INLINE void store_curvature(std::size_t row, Vec level, Vec a, Vec b, Vec square, const Interval& by) {
    const auto put = [&](std::size_t j, std::size_t k, Vec value)
                         HWY_ATTR { store(curvature_[pair_of(j, k)] + row, square * value); };
    const Vec index_a = hn::Neg(by.aa + by.ab);
    const Vec index_b = hn::Neg(by.ab + by.bb);
    put(0, 0, hn::Neg(index_a + index_b));
    for (std::size_t slot = 1; slot <= thresholds_; ++slot) {
      put(slot, 0, as_bound(slot, level, index_a, index_b));
      put(slot, slot, as_bound(slot, level, by.aa, by.bb));
      if (slot > 1) put(slot, slot - 1, IfThenElseZero(is_upper(slot, level), by.ab));
    }
    if (!has_scale_) return;
    const std::size_t scale = slots_ - 1;
    const Vec scale_a = hn::Neg(a * by.aa + b * by.ab + by.a);
    const Vec scale_b = hn::Neg(a * by.ab + b * by.bb + by.b);
    put(scale, 0, hn::Neg(scale_a + scale_b));
    for (std::size_t slot = 1; slot <= thresholds_; ++slot) put(scale, slot, as_bound(slot, level, scale_a, scale_b));
    put(scale, scale, a * (by.a - scale_a) + b * (by.b - scale_b));
  }

  const LossRequest& request_;
  std::size_t rows_;
  std::size_t slots_;
  std::size_t thresholds_;
  bool has_scale_;
  double* loss_;
  double* residual_;
  double** curvature_ = nullptr;
};

}  // namespace

Losses ordered(const LossRequest& request, Link link, bool has_scale, Arena& arena) {
  return OrderedBlock(request, has_scale, arena).run(link);
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(ordered);
Losses ordered(const LossRequest& request, Link link, bool has_scale, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(ordered)(request, link, has_scale, arena);
}

}  // namespace logsum::kernels
#endif
