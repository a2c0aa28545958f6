#include "kernels/elementwise.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/distributions-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

HWY_INLINE Vec missing() { return hn::NaN(tag); }
HWY_INLINE Vec truth(Mask mask) { return IfThenElseZero(mask, splat(1)); }

HWY_INLINE Vec unless_missing(Vec a, Vec b, Vec result) {
  return IfThenElse(hn::Or(is_nan(a), is_nan(b)), missing(), result);
}

HWY_INLINE Vec select(Vec test, Vec yes, Vec no) {
  return unless_missing(test, test, IfThenElse(test == zero(), no, yes));
}

HWY_INLINE Vec checked_exp(Vec x) {
  return unless_missing(x, x, IfThenElse(x > splat(706), splat(infinity), raw_exp(x)));
}

HWY_INLINE Vec checked_log(Vec x) { return IfThenElse(hn::And(x > zero(), is_finite(x)), raw_log(x), missing()); }

/// E_n(t) = ∫₀¹ uⁿ e^(tu) du. The recurrence E_n = (e^t - n E_(n-1)) / t cancels near 0, where the series takes over.
class Exprel {
 public:
  explicit Exprel(int order) : order_(order) {
    double factorial = 1;
    for (int k = 0; k < terms; factorial *= ++k) series_[k] = 1 / (factorial * (k + order + 1));
  }

  Vec operator()(Vec t) const {
    Vec near = zero();
    for (int k = terms - 1; k >= 0; --k) near = MulAdd(near, t, splat(series_[k]));
    const Vec growth = checked_exp(t);
    const Vec inverse = splat(1) / t;
    Vec far = (growth - splat(1)) * inverse;
    for (int n = 1; n <= order_; ++n) far = (growth - splat(n) * far) * inverse;
    return IfThenElse(hn::Abs(t) < splat(0.5), near, far);
  }

 private:
  static constexpr int terms = 15;
  int order_;
  double series_[terms]{};
};

std::size_t index_mask(Operand operand) { return operand.uniform ? 0 : ~std::size_t{0}; }

template <class Formula>
HWY_INLINE void for_rows(const std::array<Operand, 3>& in, double* result, std::size_t rows, const Formula& formula) {
  const auto [a, b, c] = in;
  for (std::size_t row = 0; row < rows; row += lanes) {
    store(result + row, formula(load(a.values + (row & index_mask(a))), load(b.values + (row & index_mask(b))),
                                load(c.values + (row & index_mask(c)))));
  }
}

/// Row by row with std::pow, so that whole powers of whole numbers are exact and compare equal.
void power(Operand base, Operand exponent, double* result, std::size_t rows) {
  for (std::size_t row = 0; row < rows; ++row) {
    const double a = base.values[row & index_mask(base)];
    const double b = exponent.values[row & index_mask(exponent)];
    const double value = b == 2 ? a * a : std::pow(a, b);
    result[row] = std::isnan(a + b) || std::isinf(value) ? std::nan("") : value;
  }
}

}  // namespace

void apply(Operation operation, const std::array<Operand, 3>& in, double* result, std::size_t rows) {
// A lambda cannot stand in for this macro: it would not be compiled for the target.
#define LOGSUM_ROWS(formula) \
  for_rows(in, result, rows, [&](Vec a, [[maybe_unused]] Vec b, [[maybe_unused]] Vec c) HWY_ATTR { return formula; })
  switch (operation) {
    case Operation::add: return LOGSUM_ROWS(a + b);
    case Operation::subtract: return LOGSUM_ROWS(a - b);
    case Operation::multiply: return LOGSUM_ROWS(a * b);
    case Operation::divide: return LOGSUM_ROWS(IfThenElse(b == zero(), missing(), a / b));
    case Operation::power: return power(in[0], in[1], result, rows);
    case Operation::min: return LOGSUM_ROWS(unless_missing(a, b, hn::Min(a, b)));
    case Operation::max: return LOGSUM_ROWS(unless_missing(a, b, hn::Max(a, b)));
    case Operation::equal: return LOGSUM_ROWS(unless_missing(a, b, truth(a == b)));
    case Operation::not_equal: return LOGSUM_ROWS(unless_missing(a, b, truth(a != b)));
    case Operation::less: return LOGSUM_ROWS(unless_missing(a, b, truth(a < b)));
    case Operation::less_equal: return LOGSUM_ROWS(unless_missing(a, b, truth(a <= b)));
    case Operation::both: return LOGSUM_ROWS(select(a, select(b, splat(1), zero()), zero()));
    case Operation::either: return LOGSUM_ROWS(select(a, splat(1), select(b, splat(1), zero())));
    case Operation::chain: return LOGSUM_ROWS(hn::IfThenZeroElse(hn::Or(a == zero(), b == zero()), a * b));
    case Operation::exprel: {
      const Exprel exprel(static_cast<int>(in[1].values[0]));
      return LOGSUM_ROWS(exprel(a));
    }
    case Operation::log_gamma: {
      const int order = static_cast<int>(in[1].values[0]);
      return LOGSUM_ROWS(IfThenElse(hn::And(a > zero(), is_finite(a)), log_gamma(a, order), missing()));
    }
    case Operation::negate: return LOGSUM_ROWS(hn::Neg(a));
    case Operation::exp: return LOGSUM_ROWS(checked_exp(a));
    case Operation::log: return LOGSUM_ROWS(checked_log(a));
    case Operation::sqrt: return LOGSUM_ROWS(hn::Sqrt(a));
    case Operation::abs: return LOGSUM_ROWS(hn::Abs(a));
    case Operation::logistic: return LOGSUM_ROWS(unless_missing(a, a, logistic(a)));
    case Operation::log_logistic: return LOGSUM_ROWS(unless_missing(a, a, log_logistic(a)));
    case Operation::normal_cdf: return LOGSUM_ROWS(unless_missing(a, a, normal_cdf(a)));
    case Operation::log_normal_cdf: return LOGSUM_ROWS(unless_missing(a, a, log_normal_cdf(a)));
    case Operation::inverse_mills: return LOGSUM_ROWS(unless_missing(a, a, inverse_mills(a)));
    case Operation::is_missing: return LOGSUM_ROWS(truth(is_nan(a)));
    case Operation::select: return LOGSUM_ROWS(select(a, b, c));
  }
#undef LOGSUM_ROWS
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(apply);
void apply(Operation operation, const std::array<Operand, 3>& operands, double* result, std::size_t rows) {
  HWY_DYNAMIC_DISPATCH(apply)(operation, operands, result, rows);
}

}  // namespace logsum::kernels
#endif
