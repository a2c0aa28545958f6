// What is particular to amounts. The specimens test the rest.
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/demand.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

constexpr std::size_t basket_rows = 64;
constexpr std::size_t good_count = 9;

/// The last good is unavailable in every other row.
kernels::Basket random_basket(std::uint64_t seed, bool has_outside, bool shares_alpha, kernels::Arena& arena) {
  Dice dice(seed, "basket", 0);
  const auto column = [&](double low, double high) {
    double* values = arena.allocate(basket_rows);
    std::generate_n(values, basket_rows, [&] { return dice.uniform(low, high); });
    return values;
  };
  const double* common = seed % 2 == 0 ? arena.filled(basket_rows, 0.0) : column(-1, 0.95);
  auto* goods = arena.allocate<kernels::Basket::Good>(good_count);
  for (std::size_t k = 0; k < good_count; ++k) {
    double* log_value = column(-6, 0);
    for (std::size_t row = 0; k + 1 == good_count && row < basket_rows; row += 2) log_value[row] = -HUGE_VAL;
    goods[k] = {log_value,
                {column(0.1, 20)},
                {shares_alpha ? common : column(-1, 0.95)},
                {column(0.2, 30)},
                has_outside && k == 0};
  }
  return {{goods, good_count}, {column(0.5, 2000)}, basket_rows};
}

void for_each_basket(const std::function<void(const kernels::Basket&, kernels::Arena&)>& check) {
  for_each_simd_target([&] {
    kernels::Arena arena;
    for (std::uint64_t seed = 0; seed < 8; ++seed)
      check(random_basket(seed, (seed & 2) != 0, (seed & 4) != 0, arena), arena);
  });
}

TEST_CASE("every forecast spends its budget and meets the Kuhn-Tucker conditions") {
  for_each_basket([](const kernels::Basket& basket, kernels::Arena& arena) {
    const double* amounts = kernels::demand(basket, arena);
    for (std::size_t row = 0; row < basket_rows; ++row) {
      double spent = 0;
      double least_of_consumed = HUGE_VAL;
      double most = -HUGE_VAL;
      for (const double* x = amounts + row; const kernels::Basket::Good& good : basket.goods) {
        const double satiation = std::log(good.is_outside ? *x : *x / good.gamma.values[row] + 1);
        const double log_marginal = good.log_value[row] + (good.alpha.values[row] - 1) * satiation;
        spent += good.price.values[row] * *x;
        most = std::max(most, log_marginal);
        if (*x > 0) least_of_consumed = std::min(least_of_consumed, log_marginal);
        x += basket_rows;
      }
      REQUIRE(std::abs(spent / basket.budget.values[row] - 1) < 1e-9);
      REQUIRE(most - least_of_consumed < 1e-9);
    }
  });
}

TEST_CASE("the compensating variation of a change in the budget is that change") {
  for_each_basket([](const kernels::Basket& basket, kernels::Arena& arena) {
    for (const double factor : {0.3, 4.0}) {
      double* budgets = arena.allocate(basket_rows);
      std::transform(basket.budget.values, basket.budget.values + basket_rows, budgets,
                     [&](double budget) { return factor * budget; });
      const double* variation = kernels::compensating_variation(basket, {basket.goods, {budgets}, basket_rows}, arena);
      for (std::size_t row = 0; row < basket_rows; ++row)
        REQUIRE(variation[row] / basket.budget.values[row] == Approx(factor - 1).epsilon(1e-8));
    }
  });
}

const std::string priced =
    "[mdcev]\nbudget = '10'\n[parameters]\nb = 0.5\ng = 2\n[alternatives.one]\namount = 'q1'\nprice = 'p'\ngamma = "
    "'g'\nutility = 'b * y'\n"
    "[alternatives.two]\namount = 'q2'\n[alternatives.rest]\noutside = true\n";

TEST_CASE("a small rise in a price costs the amount times the rise, and a forecast is the mean of simulations") {
  const Table table = table_of({{"p", std::vector(20'000, 1.5)}, {"y", std::vector(20'000, 1.0)}});
  const Model model = parse_model(priced);
  const Prediction prediction = predict(model, table, {.set = {"p = p + 1e-4"}, .surplus = "p"}, {.draws = 16});
  const PredictedPart::Outcome& base = prediction.base.value();
  CHECK(prediction.surplus.value().value * 1e4 == Approx(-base.shares[0].value).epsilon(1e-3));
  CHECK(1.5 * base.shares[0].value + base.shares[1].value + base.shares[2].value == Approx(10).epsilon(1e-10));
  const std::vector<double> simulated = columns_of(simulate(model, table)).at("q1");
  CHECK(std::reduce(simulated.begin(), simulated.end()) / 20'000 == Approx(base.shares[0].value).epsilon(0.015));
  CHECK(1 - static_cast<double>(std::ranges::count(simulated, 0.0)) / 20'000 ==
        Approx(base.participation[0].value).epsilon(0.006));
}

TEST_CASE("a loss that has no mean compensation gets a note, with the gain of going back") {
  const Model model = parse_model(replaced(priced, "price = 'p'", "price = 'p'\navailable = 'open'"));
  const auto change = [&](double from, const char* to) {
    const Table table =
        table_of({{"p", std::vector(200, 1.5)}, {"y", std::vector(200, 1.0)}, {"open", std::vector(200, from)}});
    return predict(model, table, {.set = {to}, .surplus = "p"});
  };
  const Prediction closed = change(1, "open = 0");
  CHECK(std::isnan(closed.surplus.value().value));
  check_says(closed.notes.back(),
             {"equivalent variation", fmt::format("{:.5g}", change(0, "open = 1").surplus.value().value)});
}

TEST_CASE("bad amounts are refused with their row") {
  const auto refused = [](const std::string& model, double q1, double q2, double p) {
    return refusal([&] { fit(model, {{"q1", {1, q1}}, {"q2", {1, q2}}, {"p", {1, p}}, {"y", {0, 1}}}); });
  };
  check_says(refused(priced, -1, 1, 1), {"row 2", "amount of 'one' is negative"});
  check_says(refused(priced, NAN, 1, 1), {"row 2", "'q1' is empty"});
  check_says(refused(priced, 1, 1, 0), {"row 2", "price of 'one' is not positive"});
  check_says(refused(priced, 4, 3, 2), {"row 2", "above the budget"});
  const std::string inside = replaced(priced, "[alternatives.rest]\noutside = true\n", "");
  check_says(refused(inside, 4, 3, 2), {"row 2", "above the budget"});
  check_says(refused(inside, 0, 0, 1), {"row 2", "nothing is consumed"});
  check_says(refused(replaced(priced, "budget = '10'", ""), 1, 1, 1), {"'rest' needs an `amount`"});
}

TEST_CASE("the diagnosis speaks of gamma, alpha, the scale and goods") {
  const Specimen& plain = specimen("amounts");
  Columns data = plain.data(1500);
  const auto findings = [&](const std::string& text) {
    const Results results = fit(text, data);
    return fmt::format("{} {}", results.converged ? "converged" : "failed",
                       fmt::join(results.converged ? results.notes : results.problems, " "));
  };
  CHECK(findings(plain.text()) == "converged ");
  check_says(findings(replaced(replaced(plain.text(), "price = ", "# "), "budget = ", "# ")),
             {"failed", "same price", "Fix the scale"});
  check_says(findings(replaced(replaced(plain.text(), "= 'g'", "= 'g[alternative]'"), "= 'a'", "= 'a[alternative]'")),
             {"gamma and the alpha of 'm2'"});
  for (std::size_t row = 0; row < 1500; ++row)
    data["q1"][row] += 0.01 * std::exchange(data["q3"][row], 0) * data["x3"][row] / data["x1"][row];
  check_says(findings(replaced(plain.text(), "= 'g'", "= 'g[alternative]'")), {"failed", "Nobody consumes 'm3'"});
}

}  // namespace
}  // namespace logsum::testing
