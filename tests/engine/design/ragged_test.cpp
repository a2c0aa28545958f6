// Large unlabelled choice sets lie in ragged blocks. Named alternatives never do, so they give the expected answers.
#include "engine/estimation/problem.hpp"
#include "engine/prediction/forecast.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

constexpr std::size_t most_zones = 300;

/// Sets of 1 to `most_zones` destinations. x is positive, y mostly 0, and `level` the same throughout a set.
Columns destinations(std::size_t situations) {
  Columns columns;
  for (std::size_t situation = 0; situation < situations; ++situation) {
    const std::size_t size = situation % 7 == 0 ? most_zones : 1 + mix(3, situation) % 40;
    const std::size_t person = situation / 4;
    std::pair<double, std::size_t> best{-HUGE_VAL, 0};
    for (std::size_t zone = 0; zone < size; ++zone) {
      Dice dice(situation, "zone", zone);
      const double x = columns["x"].emplace_back(dice.lognormal(0, 0.6));
      const double y = columns["y"].emplace_back(dice.chance(0.2) * dice.normal());
      const bool is_open = columns["av"].emplace_back(zone == size / 2 ? 1 : dice.chance(0.8)) != 0;
      if (is_open) best = std::max(best, {-x + y - std::log(-std::log(dice.uniform())), columns["x"].size() - 1});
      columns["patchy"].push_back(is_open ? x : NAN);
      columns["situation"].push_back(static_cast<double>(situation));
      columns["zone"].push_back(static_cast<double>(zone));
      columns["person"].push_back(static_cast<double>(person));
      columns["w"].push_back(static_cast<double>(1 + person % 3));
      columns["level"].push_back(1e8 * static_cast<double>(situation % 3));
      columns["chosen"].push_back(0);
    }
    columns["chosen"][best.second] = 1;
  }
  return columns;
}

struct Case {
  const char* utility;
  const char* data = "";

  const char* rest = "";

  [[nodiscard]] std::string model(bool is_named) const {
    std::string text = fmt::format(
        "[data]\nsituation = 'situation'\nalternative = 'zone'\nchoice = 'chosen'\n{}\n[parameters]\na = -0.5\nb = "
        "0.5\n"
        "{}\n[every_alternative]\nutility = '{}'\n",
        data, rest, utility);
    for (std::size_t zone = 0; is_named && zone < most_zones; ++zone)
      text += fmt::format("[alternatives.z{0}]\nid = {0}\n", zone);
    return text;
  }
};

const std::array cases{
    Case{"a * x + b * y"},
    Case{"a * (x + level) + b * y * x", "weight = 'w'\ncluster = 'person'"},
    Case{"a * patchy + b * y", "keep = 'av'\nfrequency = 'w'"},
    Case{"a * boxcox(x, b) + y", "weight = 'w'"},
    Case{"(a + 0.3 * z) * x + b * y", "panel = 'person'", "[draws]\nz = 'normal'\n[simulation]\ndraws = 8"},
};

TEST_CASE("ragged blocks give the derivatives of named alternatives, on every instruction set") {
  const Table table = table_of(destinations(45));
  for (const Case& each : cases) {
    CAPTURE(std::string(each.utility));
    const Problem named(parse_model(each.model(true)), table, {});
    const optimize::Evaluation expected = named.likelihood->whole()->evaluate(named.start, Order::hessian);
    const Matrix products = named.likelihood->score_products({{}, named.start}, true);
    const auto probabilities = [](const Problem& problem) -> Vector {
      const ShareNames names(problem.design, problem.design.components()[0]);
      const Forecast found =
          forecast({problem.design, problem.simulation}, 0, names, problem.start, {.keeps_rows = true});
      return Eigen::Map<const Vector>(found.cells.data(), std::ssize(found.cells));
    };
    const Vector chances = probabilities(named);
    for_each_simd_target([&] {
      const Problem ragged(parse_model(each.model(false)), table, {});
      REQUIRE(ragged.design.components()[0].packing().blocks[0].is_ragged());
      const optimize::Evaluation found = ragged.likelihood->whole()->evaluate(ragged.start, Order::hessian);
      CHECK(found.loss == doctest::Approx(expected.loss).epsilon(1e-11));
      CHECK(found.gradient.isApprox(expected.gradient, 1e-9));
      CHECK(found.hessian.isApprox(expected.hessian, 1e-9));
      CHECK(ragged.likelihood->score_products({{}, ragged.start}, true).isApprox(products, 1e-9));
      CHECK(probabilities(ragged).isApprox(chances, 1e-9));
    });
  }
}

TEST_CASE("ragged blocks give the estimates of named alternatives, from rows in any order") {
  const Columns data = destinations(240);
  for (const Case& each : cases) {
    CAPTURE(std::string(each.utility));
    const Results expected = fit(each.model(true), data);
    const Results found = fit(each.model(false), data, {.batch = "wma-abs"});
    check_same(expected, found);
    check_same(expected, fit(each.model(false), shuffled(data)));
    CHECK(found.null_log_likelihood == doctest::Approx(expected.null_log_likelihood));
  }
}

TEST_CASE("in a ragged block too, a term that no set varies is not identified, and faulty rows are named") {
  Columns data = destinations(100);
  for (const char* utility : {"a * x + b * level", "a * x + b * w", "a * x + b * (w * x / x)"})
    CHECK(named(fit(Case{utility}.model(false), data), "b").status == Estimate::Status::not_identified);
  data["x"][1000] = HUGE_VAL;
  check_says(refusal([&] { fit(cases[0].model(false), data); }), {"row 1001", "'x'"});
  data["zone"][200] = 17;
  check_says(refusal([&] { fit(cases[0].model(false), data); }), {"row 201", "repeats the alternative", "line 18"});
}

}  // namespace
}  // namespace logsum::testing
