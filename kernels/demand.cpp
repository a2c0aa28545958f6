// With λ the marginal utility of money and s = -ln λ, the Kuhn-Tucker conditions give
//   x = γ (e^y - 1) where y > 0,   x = e^y for the outside good,   y = (ln(ψ / price) + s) / (1 - α).
// Spending is convex and rising in s, so Newton's method falls to the budget from above without overshooting. Where all
// goods share α, it is piecewise linear in e^(s / (1 - α)): each step then drops the goods that are not worth their
// price, and the last is exact. That is Pinjari and Bhat's solution, without the sorting that lanes could not share.
#include "kernels/demand.hpp"

#include <cmath>

#include <algorithm>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/demand.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

constexpr int most_steps = 200;
constexpr double tolerance = 1e-13;
constexpr double most_budgets = 1000;

/// One vector of a basket's rows.
class Shoppers {
 public:
  Shoppers(const Basket& basket, std::size_t row) : basket_(basket), row_(row) {}

  [[nodiscard]] Vec budget() const { return at(basket_.budget); }

  /// Writes the amounts, `basket.rows` apart.
  void demand(double* amounts) const {
    Vec common = splat(-infinity);
    for (const Good& good : basket_.goods) common = IfThenElse(is_available(good), at(good.alpha), common);
    const auto shares_it = [&](const Good& good) HWY_ATTR {
      return hn::AllFalse(tag, hn::And(is_available(good), at(good.alpha) != common));
    };
    if (std::ranges::all_of(basket_.goods, shares_it)) return demand_exactly(splat(1) / (splat(1) - common), amounts);
    const Vec s = spend_budget();
    for (double* own = amounts; const Good& good : basket_.goods)
      store(std::exchange(own, own + basket_.rows), amount(good, raw_exp(exponent(good, s))));
  }

  /// The s that spends the budget. It starts where the first good would do so alone.
  [[nodiscard]] Vec spend_budget() const {
    Vec s = splat(infinity);
    for (const Good& good : basket_.goods) {
      const Vec affordable = budget() / at(good.price);
      const Vec y = raw_log(good.is_outside ? affordable : splat(1) + affordable / at(good.gamma));
      s = hn::Min(s, y * (splat(1) - at(good.alpha)) - load(good.log_value + row_));
    }
    for (int step = 0; step < most_steps; ++step) {
      const auto [spent, slope] = spending(s);
      const Vec next = s - (spent - budget()) / slope;
      if (hn::AllFalse(tag, hn::And(spent > budget() * splat(1 + tolerance), next < s))) break;
      s = hn::Min(s, next);
    }
    return s;
  }

  struct Spending {
    Vec spent;
    Vec slope;
  };

  [[nodiscard]] Spending spending(Vec s) const {
    Spending sum{zero(), zero()};
    for (const Good& good : basket_.goods) {
      const Vec growth = raw_exp(exponent(good, s));
      const Vec x = amount(good, growth);
      const Vec translated = good.is_outside ? x : IfThenElseZero(growth > splat(1), x + at(good.gamma));
      sum.spent = MulAdd(at(good.price), x, sum.spent);
      sum.slope = MulAdd(at(good.price), translated / (splat(1) - at(good.alpha)), sum.slope);
    }
    return sum;
  }

  /// Times e^`shift`, which keeps it in range.
  [[nodiscard]] Vec utility(Vec s, Vec shift) const {
    Vec sum = zero();
    for (const Good& good : basket_.goods) {
      const Vec alpha = at(good.alpha);
      const Vec y = good.is_outside ? exponent(good, s) : hn::Max(exponent(good, s), zero());
      const Vec power = good.is_outside ? raw_exp(alpha * y) : hn::Expm1(tag, alpha * y);
      const Vec satiated =
          IfThenElse(alpha == zero(), y, power / alpha) * (good.is_outside ? splat(1) : at(good.gamma));
      sum = sum + IfThenElseZero(is_available(good),
                                 at(good.price) * raw_exp(load(good.log_value + row_) + shift) * satiated);
    }
    return sum;
  }

  /// The least spending that gives a utility, by Newton's method within a bracket. dU = λ d(spending).
  [[nodiscard]] Vec expenditure(Vec wanted, Vec shift) const {
    constexpr double longest_step = 2;
    Vec s = spend_budget();
    Vec low = splat(-infinity);
    Vec high = splat(infinity);
    Vec result = splat(NAN);
    for (int step = 0; step < most_steps && !hn::AllTrue(tag, is_finite(result)); ++step) {
      const auto [spent, slope] = spending(s);
      const Vec lack = (wanted - utility(s, shift)) * raw_exp(s - shift);  // In money.
      const Mask is_near = hn::Abs(lack) <= splat(1e-7) * hn::Max(spent, budget());
      result = IfThenElse(hn::AndNot(is_finite(result), is_near), spent + lack, result);
      low = IfThenElse(lack > zero(), s, low);
      high = IfThenElse(lack > zero(), high, s);
      const Vec next = s + hn::Clamp(lack / slope, splat(-longest_step), splat(longest_step));
      const Mask is_inside = hn::Or(is_finite(result), hn::And(next > low, next < high));
      s = IfThenElse(is_inside, next, splat(0.5) * (low + high));
    }
    return result;
  }

 private:
  using Good = Basket::Good;

  [[nodiscard]] Vec at(const Operand& operand) const { return load(operand.values + (operand.uniform ? 0 : row_)); }
  [[nodiscard]] Mask is_available(const Good& good) const { return load(good.log_value + row_) > splat(-infinity); }
  [[nodiscard]] Vec exponent(const Good& good, Vec s) const {
    return (load(good.log_value + row_) + s) / (splat(1) - at(good.alpha));
  }

  /// From e^y.
  [[nodiscard]] Vec amount(const Good& good, Vec growth) const {
    return good.is_outside ? growth : at(good.gamma) * hn::Max(growth - splat(1), zero());
  }

  /// e^y is `odds` × t. The odds are kept in the place of the amounts.
  void demand_exactly(Vec power, double* amounts) const {
    Vec top = splat(-infinity);
    for (const Good& good : basket_.goods) top = hn::Max(top, load(good.log_value + row_));
    for (double* odds = amounts; const Good& good : basket_.goods)
      store(std::exchange(odds, odds + basket_.rows), exp_of_negative((load(good.log_value + row_) - top) * power));
    Vec t = splat(infinity);
    for (bool has_fallen = true; has_fallen;) {
      Vec means = budget();
      Vec cost = zero();
      for (const double* next = amounts; const Good& good : basket_.goods) {
        const Vec odds = load(std::exchange(next, next + basket_.rows));
        const Vec outlay =
            good.is_outside ? at(good.price) : IfThenElseZero(odds * t > splat(1), at(good.price) * at(good.gamma));
        cost = MulAdd(outlay, odds, cost);
        if (!good.is_outside) means = means + outlay;
      }
      has_fallen = !hn::AllFalse(tag, means / cost < t);
      t = hn::Min(t, means / cost);
    }
    for (double* own = amounts; const Good& good : basket_.goods) {
      store(own, amount(good, load(own) * t));
      own += basket_.rows;
    }
  }

  const Basket& basket_;
  std::size_t row_;
};

}  // namespace

double* demand(const Basket& basket, Arena& arena) {
  double* amounts = arena.allocate(basket.goods.size() * basket.rows);
  for (std::size_t row = 0; row < basket.rows; row += lanes) Shoppers(basket, row).demand(amounts + row);
  return amounts;
}

double* compensating_variation(const Basket& base, const Basket& scenario, Arena& arena) {
  double* variation = arena.allocate(base.rows);
  for (std::size_t row = 0; row < base.rows; row += lanes) {
    const Shoppers before(base, row);
    const Shoppers after(scenario, row);
    const Vec s = before.spend_budget();
    const Vec needed = after.expenditure(before.utility(s, s), s);
    store(variation + row,
          IfThenElse(needed < splat(most_budgets) * before.budget(), after.budget() - needed, splat(NAN)));
  }
  return variation;
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(demand);
double* demand(const Basket& basket, Arena& arena) { return HWY_DYNAMIC_DISPATCH(demand)(basket, arena); }

HWY_EXPORT(compensating_variation);
double* compensating_variation(const Basket& base, const Basket& scenario, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(compensating_variation)(base, scenario, arena);
}

}  // namespace logsum::kernels
#endif
