#include <cstdint>
#include <string>
#include <vector>

#include "tests/support.hpp"

namespace logsum::testing {
namespace {

const MlogitFormula::Pairs letters{{"a", "1"}, {"b", "2"}, {"c", "3"}};

Results fit_formula(const MlogitFormula& formula, const Columns& columns) {
  const Table table = table_of(columns);
  return estimate(expand(formula, table), table);
}

/// Three trips, with a category for the trip and one for each alternative.
Table small_table() {
  const std::vector<double> numbers{1, 2, 3};
  Table table = table_of({{"cost_bus", numbers}, {"cost.car", numbers}, {"bus_wait", numbers}, {"my age", numbers}});
  const auto add = [&](const char* name, const std::vector<std::int64_t>& codes,
                       const std::vector<std::string>& texts) { table.add(name, codes, texts); };
  add("mode", {0, 1, -1}, {"car", "bus"});
  add("code", {0, 1, 2}, {"car", "bus", "refused"});
  add("purpose", {0, 1, 0}, {"work", "doctor's"});
  add("seat_bus", {0, 0, 0}, {"soft"});
  add("seat_car", {0, 1, 1}, {"hard", "soft"});
  return table;
}

std::string expanded(const MlogitFormula& formula) { return to_toml(expand(formula, small_table())); }

std::vector<std::string> parameters_of(const std::string& text) {
  std::vector<std::string> names;
  for (const Model::Parameter& parameter : expand({text}, small_table()).parameters) names.push_back(parameter.name);
  return names;
}

TEST_CASE("a formula gives the model that is written by hand, from wide and from long data") {
  const Columns wide = survey(600);
  const Results by_hand = fit(survey_model(), wide);
  const Results from_wide = fit_formula({.text = "choice ~ x + y", .available = "av", .alternatives = letters}, wide);
  const Results from_long = fit_formula({.text = "chosen ~ x + y", .situation = {"situation"}, .alternative = "alt"},
                                        lengthened(wide, false));
  for (const Results* own : {&from_wide, &from_long}) {
    CHECK(own->converged);
    CHECK(own->log_likelihood == doctest::Approx(by_hand.log_likelihood).epsilon(1e-8));
    CHECK(named(*own, "b_x").value == doctest::Approx(named(by_hand, "b_x").value).epsilon(1e-3));
  }
  CHECK(named(from_wide, "asc[b]").value == doctest::Approx(named(by_hand, "asc_b").value).epsilon(1e-3));
}

TEST_CASE("each part of a formula has its number of coefficients, whatever the reference") {
  const Columns wide = survey(600);
  MlogitFormula formula{.text = "choice ~ log(x) | factor(dummy) | y", .available = "av"};
  const Results first = fit_formula(formula, wide);
  formula.reference = "3";
  const Results last = fit_formula(formula, wide);
  CHECK(first.degrees_of_freedom == 1 + 2 * 2 + 3);
  CHECK(named(last, "asc[3]").status == Estimate::Status::fixed);
  CHECK(last.log_likelihood == doctest::Approx(first.log_likelihood).epsilon(1e-8));
}

TEST_CASE("constants and first levels are left out as in R") {
  using Listed = std::vector<std::string>;
  for (const char* text : {"mode ~ cost | 0", "mode ~ cost - 1", "mode ~ -1 + cost", "mode ~ 0 + cost + cost"})
    CHECK(parameters_of(text) == Listed{"b_cost"});
  CHECK(parameters_of("mode ~ 0 | purpose") == Listed{"asc", "b_purpose_work"});
  CHECK(parameters_of("mode ~ 1 | 0 + purpose") == Listed{"b_purpose_doctor_s", "b_purpose_work"});
  CHECK(parameters_of("mode ~ cost:purpose | 0") == Listed{"b_cost_purpose_doctor_s", "b_cost_purpose_work"});
  CHECK(parameters_of("mode ~ cost + cost:purpose | 0") == Listed{"b_cost", "b_cost_purpose_work"});
  CHECK(parameters_of("mode ~ I(cost / 2) + I(cost * 2) | 0") == Listed{"b_cost_2", "b_cost_2_2"});
}

TEST_CASE("in wide data each alternative gets its own columns") {
  check_says(expanded({"mode ~ I(cost / `my age`) + wait + seat"}),
             {"(cost_bus / `my age`) + b_wait * bus_wait + b_seat_soft * (seat_bus == 'soft')",
              "(cost.car / `my age`) + b_seat_soft * (seat_car == 'soft')"});
  check_says(expanded({.text = "rank(cost) ~ wait", .alternatives = {{"bus", "bus"}, {"car", "car"}}}),
             {R"(rank = "cost.car")"});
  check_says(expanded({"mode + mode ~ cost"}), {R"(choice = ["mode", "mode"])"});
}

TEST_CASE("random tastes, classes and nests are spelt out") {
  MlogitFormula formula{.text = "mode ~ cost + wait", .random = {{"wait", "n"}, {"cost", "negative-lognormal"}}};
  check_says(expanded(formula),
             {"-exp(b_cost + sd_cost * z_cost)", "b_wait + sd_wait * z_wait", "taste_cost * cost_bus"});
  formula.is_correlated = true;
  check_says(expanded(formula), {"b_wait + chol_wait_cost * z_cost + chol_wait_wait * z_wait"});
  check_says(
      expanded({.text = "mode ~ cost", .classes = 3, .membership = "purpose"}),
      {"asc[alternative, class]", "b_cost[class]", "count = 3", "class_purpose_work[class] * (purpose == 'work')"});

  const Columns wide = survey(600);
  const Results nested =
      fit_formula({.text = "choice ~ x + y", .available = "av", .nests = {{"one", {"1"}}, {"two", {"2", "3"}}}}, wide);
  CHECK(nested.nests.size() == 1);
  CHECK(nested.log_likelihood >= fit(survey_model(), wide).log_likelihood - 1e-6);
}

TEST_CASE("only the columns that a formula may use are asked for") {
  std::vector<std::string> names;
  for (const ColumnRequest& column : columns_to_expand({"mode ~ log(cost) + wait"}, small_table().names()))
    names.push_back(column.name);
  CHECK(names == std::vector<std::string>{"bus_wait", "cost.car", "cost_bus", "mode"});
}

TEST_CASE("a wrong formula is refused with advice") {
  const auto check = [](const MlogitFormula& formula, const char* advice) {
    check_says(refusal([&] { expanded(formula); }), {advice});
  };
  check({"cost + wait"}, "not a formula");
  check({"mode ~ cost +"}, "lacks a term");
  check({"mode ~ log(cost"}, "brackets");
  check({"mode ~ cost | 1 | wait | seat"}, "three parts");
  check({"mode ~ cost * wait"}, "I(cost * wait)");
  check({"mode ~ cost - wait"}, "I(cost - wait)");
  check({"mode ~ I(cost & wait)"}, "write 'and'");
  check({"mode ~ 0"}, "nothing to estimate");
  check({"mode ~ fare"}, "fare_bus");
  check({"mode ~ purpose"}, "same for all");
  check({"mode ~ I(cost + wait)"}, "'car' has no column for 'wait'");
  check({"code ~ cost"}, "'refused' is among the choices");
  check({.text = "mode ~ I(seat == 'soft')", .alternatives = {{"bus", "bus"}, {"auto", "2"}}}, "call it 'car'");
  check({.text = "mode ~ cost", .reference = "rail"}, "bus and car");
  check({.text = "mode ~ cost", .random = {{"wait", "normal"}}}, "not a term");
  check({.text = "mode ~ cost", .random = {{"cost", "nromal"}}}, "Did you mean 'normal'");
  check({.text = "mode ~ cost", .random = {{"cost", "u"}}, .is_correlated = true}, "can be correlated");
  check({.text = "mode ~ cost", .membership = "purpose"}, "`classes`");
  check({.text = "mode ~ cost_bus", .situation = {"code"}}, "`alternative`");
}

}  // namespace
}  // namespace logsum::testing
