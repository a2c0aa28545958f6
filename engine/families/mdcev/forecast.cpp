// Mean amounts over draws of the errors, which take the lanes.
#include <numeric>

#include "engine/families/mdcev/mdcev.hpp"
#include "engine/support/hash.hpp"
#include "kernels/combinations.hpp"
#include "kernels/demand.hpp"

namespace logsum::mdcev {
namespace {

using kernels::Operand;

constexpr std::size_t pool_size = 1 << 15;
constexpr std::size_t stretch = 256;  // Errors at a time, and the most lanes of a frame.

/// Evenly spaced quantiles of the Gumbel distribution, shuffled. A stretch of them spares two logarithms for each draw.
const double* gumbel_pool() {
  static const std::vector<double> pool = [] {
    std::vector<double> values(pool_size + stretch);
    for (std::size_t at = 0; at < pool_size; ++at) {
      values[at] = -std::log(-std::log((static_cast<double>(at) + 0.5) / pool_size));
      std::swap(values[at], values[mix(0, at) % (at + 1)]);
    }
    std::copy_n(values.begin(), stretch, values.begin() + pool_size);
    return values;
  }();
  return pool.data();
}

class Forecaster {
 public:
  Forecaster(const Family::Market& market, kernels::Arena& arena)
      : market_(market),
        slots_(market.goods.size()),
        amounts_(arena.filled(slots_ * market.lanes, 0.0)),
        participation_(arena.filled(slots_ * market.lanes, 0.0)),
        surplus_(market.measures.size() > measure_count ? arena.filled(market.lanes, 0.0) : nullptr) {}

  Family::Demand run() {
    if (market_.are_draws) solve(0, market_.seeds[0], market_.lanes);
    for (std::size_t lane = 0; !market_.are_draws && lane < market_.seeds.size(); ++lane) {
      for (std::size_t first = 0; first < market_.errors; first += stretch)
        solve(lane, mix(market_.seeds[lane], first), std::min(stretch, market_.errors - first));
    }
    return {amounts_, participation_, surplus_};
  }

 private:
  /// The baskets of the situation in one lane or, if the lanes are draws, of all.
  kernels::Basket basket(std::span<const double* const> measures, std::size_t lane, std::uint64_t seed,
                         std::size_t rows) {
    auto* goods = scratch_.allocate<kernels::Basket::Good>(slots_);
    kernels::Basket result{{goods, slots_}, {}, rows};
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      const auto first = [&](Measure measure) { return measures[measure] + slot * market_.lanes + lane; };
      const auto column = [&](Measure measure) {
        return market_.are_draws ? Operand{first(measure)} : uniform(*first(measure));
      };
      if (*first(available) == 0) {
        goods[slot] = {scratch_.filled(rows, -HUGE_VAL), uniform(1), uniform(0), uniform(1), false};
        continue;
      }
      const double* errors = gumbel_pool() + (seed + market_.goods[slot] * (seed >> 32 | 1)) % pool_size;
      goods[slot] = {log_values(first, errors, rows), column(gamma), column(alpha), column(price),
                     *first(is_outside) != 0};
      result.budget = column(budget);
    }
    if (result.budget.values == nullptr) result.budget = uniform(NAN);
    return result;
  }

  /// utility - ln price + σ ε. A key outside its range leaves the forecast without a value.
  template <class First>
  const double* log_values(const First& first, const double* errors, std::size_t rows) {
    const std::size_t own = market_.are_draws ? rows : 1;
    for (std::size_t row = 0; row < own; ++row)
      is_defined_ &=
          first(gamma)[row] > 0 && first(alpha)[row] < 1 && first(scale)[row] > 0 && std::isfinite(first(utility)[row]);
    double* values = scratch_.filled(rows, (market_.are_draws ? 0 : *first(utility)) - std::log(*first(price)));
    if (market_.are_draws) kernels::add_to(values, first(utility), 1, rows);
    kernels::add_to(values, market_.are_draws ? kernels::multiply(errors, first(scale), rows, scratch_) : errors,
                    market_.are_draws ? 1 : *first(scale), rows);
    return values;
  }

  Operand uniform(double value) { return {scratch_.filled(kernels::line_lanes, value), true}; }

  /// Stores a value for each draw of the tastes, or adds to one situation's mean over its errors.
  void keep(const double* values, std::size_t count, double* place) const {
    if (market_.are_draws) std::copy_n(values, count, place);
    if (!market_.are_draws) *place += std::reduce(values, values + count) / static_cast<double>(market_.errors);
    if (!is_defined_) *place = NAN;
  }

  void solve(std::size_t lane, std::uint64_t seed, std::size_t count) {
    scratch_.clear();
    const std::size_t rows = kernels::round_up(count);
    const kernels::Basket own = basket(market_.measures, lane, seed, rows);
    const double* amounts = kernels::demand(own, scratch_);
    double* is_consumed = scratch_.allocate(rows);
    for (std::size_t slot = 0; slot < slots_; ++slot, amounts += rows) {
      std::transform(amounts, amounts + rows, is_consumed, [](double amount) { return amount > 0 ? 1.0 : 0.0; });
      keep(amounts, count, amounts_ + slot * market_.lanes + lane);
      keep(is_consumed, count, participation_ + slot * market_.lanes + lane);
    }
    if (surplus_ == nullptr) return;
    const kernels::Basket base = basket(market_.measures.subspan(measure_count), lane, seed, rows);
    const auto [from, to] = market_.values_return ? std::pair(own, base) : std::pair(base, own);
    keep(kernels::compensating_variation(from, to, scratch_), count, surplus_ + lane);
  }

  const Family::Market& market_;
  std::size_t slots_;
  double* amounts_;
  double* participation_;
  double* surplus_;
  bool is_defined_ = true;
  kernels::Arena scratch_;
};

}  // namespace

Family::Demand forecast(const Family::Market& market, kernels::Arena& arena) { return Forecaster(market, arena).run(); }

}  // namespace logsum::mdcev
