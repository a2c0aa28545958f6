// Ordered, normal and custom outcomes against answers found another way, and what they do with bad input.
#include <fmt/ranges.h>
#include <Eigen/Dense>
#include <numbers>
#include <numeric>

#include "engine/estimation/problem.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

std::string outcome(std::string_view parameters, std::string_view keys, std::string_view data = "") {
  return fmt::format("[data]\n{}\n[parameters]\n{}\n[outcomes.y]\n{}\n", data, parameters, keys);
}

std::string rating(std::string_view link, std::string_view more = "", std::string_view data = "") {
  return outcome(
      "b_x = 0\nb_y = 0",
      fmt::format("family = 'ordered-{}'\nobserved = 'rating'\nindex = 'b_x * x1 + b_y * y1'\n{}", link, more), data);
}

/// The same in long double, from the nearer tail.
long double log_of_band(std::string_view link, long double low, long double high) {
  const auto cdf = [&](long double z) {
    return link == "logit" ? 1 / (1 + std::exp(-z)) : std::erfc(-z / std::numbers::sqrt2_v<long double>) / 2;
  };
  return std::log(low > 0 ? cdf(-low) - cdf(-high) : cdf(high) - cdf(low));
}

TEST_CASE("ordered probabilities and their derivatives stay accurate far in the tails") {
  const std::array<long double, 4> cuts{-HUGE_VALL, -0.5, 0.25, HUGE_VALL};
  for (const std::string link : {"logit", "probit"}) {
    const Model model = parse_model(outcome(
        "b = 1\nt1 = -0.5\nt2 = 0.25",
        fmt::format(
            "family = 'ordered-{}'\nobserved = 'y'\nlevels = [0, 1, 2]\nthresholds = ['t1', 't2']\nindex = 'b * x'",
            link)));
    for (const double x : {-120.0, -39.0, -9.0, -0.1, 0.0, 3.0, 12.0, 39.0, 120.0}) {
      for (const std::size_t level : {0, 1, 2}) {
        CAPTURE(fmt::format("{} at {} on level {}", link, x, level));
        const Table table = table_of({{"x", {x}}, {"y", {static_cast<double>(level)}}});
        const auto exact = static_cast<double>(-log_of_band(link, cuts[level] - x, cuts[level + 1] - x));
        for_each_simd_target([&] {
          const Problem problem(model, table, {});
          const auto whole = problem.likelihood->whole();
          CHECK(whole->evaluate(problem.start, Order::value).loss == Approx(exact).epsilon(1e-12));
          if (exact > 1e-3 && link == "probit") check_derivatives(*whole, problem.start);
        });
      }
    }
  }
}

TEST_CASE("an ordered model is the same as its formula, written as a custom one") {
  const Columns data = specimen("ordered logit").data(1500);
  for (const auto& [link, cdf] : std::map<std::string, std::string>{{"logit", "logistic"}, {"probit", "normal_cdf"}}) {
    const std::string band = replaced(
        "log(if(rating == 4, 1, F(if(rating == 1, t1, if(rating == 2, t2, t3)) - v))"
        " - if(rating == 1, 0, F(if(rating == 2, t1, if(rating == 3, t2, t3)) - v)))",
        "F", cdf);
    const std::string custom = outcome(
        "b_x = 0\nb_y = 0\nt1 = -1\nt2 = 0\nt3 = 1",
        fmt::format("family = 'custom'\nlog_likelihood = '{}'\n[definitions]\nv = 'b_x * x1 + b_y * y1'", band));
    Results built_in = fit(rating(link), data);
    for (Estimate& estimate : built_in.parameters)
      estimate.name = replaced(replaced(estimate.name, "y_threshold[", "t"), "]", "");
    check_same(built_in, fit(custom, data));
  }
}

TEST_CASE("two levels are a binary logit or probit") {
  const Columns data = specimen("binary probit").data(1500);
  const std::string parameters = "b_0 = 0\nb_x = 0";
  const auto binary = [&](const char* link) {
    return fit(
        outcome(
            parameters,
            fmt::format("family = 'ordered-{}'\nobserved = 'yes'\nthresholds = ['0']\nindex = 'b_0 + b_x * x1'", link)),
        data);
  };
  check_same(binary("logit"),
             fit("[data]\nchoice = 'yes'\n[parameters]\n" + parameters +
                     "\n[alternatives]\nno = { id = 0, utility = '0' }\nyes = { id = 1, utility = 'b_0 + b_x * x1' }",
                 data));
  check_same(
      binary("probit"),
      fit(outcome(parameters, "family = 'custom'\nlog_likelihood = 'log_normal_cdf((2 * yes - 1) * (b_0 + b_x * x1))'"),
          data));
}

TEST_CASE("a normal outcome is least squares, in any units") {
  const Columns data = specimen("normal").data(500);
  const auto column = [&](const char* name) { return Eigen::Map<const Vector>(data.at(name).data(), 500); };
  Matrix x(500, 3);
  x << Vector::Ones(500), column("x1"), column("y1");
  const Matrix inverse = (x.transpose() * x).inverse();
  const Vector slopes = inverse * x.transpose() * column("spend");
  const double deviation = (column("spend") - x * slopes).norm() / std::sqrt(500);
  for (const double unit : {1.0, 1e-6, 1e6}) {
    CAPTURE(unit);
    const Results results = fit(
        outcome(
            "b_0 = 0\nb_x = 0\nb_y = 0\ns = 0",
            fmt::format("family = 'normal'\nobserved = 'spend * {}'\nindex = 'b_0 + b_x * x1 + b_y * y1'\nscale = 's'",
                        unit)),
        data);
    REQUIRE(results.converged);
    CHECK(named(results, "b_x").value / unit == Approx(slopes[1]).epsilon(1e-4));
    CHECK(named(results, "b_x").std_err / unit == Approx(deviation * std::sqrt(inverse(1, 1))).epsilon(1e-4));
    CHECK(named(results, "s").value / unit == Approx(deviation).epsilon(1e-4));
  }
}

TEST_CASE("a custom likelihood may have parameters inside lgamma") {
  const Model negative_binomial =
      parse_model(outcome("b = 0.3\nr = 2.5",
                          "family = 'custom'\nlog_likelihood = 'lgamma(trips + r) - lgamma(r) + r * log(logistic(b * "
                          "x1)) + trips * log(logistic(-b * x1))'"));
  const Table table = table_of(specimen("custom").data(200));
  const Problem problem(negative_binomial, table, {});
  check_derivatives(*problem.likelihood->whole(), problem.start);
}

TEST_CASE("`when` leaves rows out as `keep` does, and nothing is read there") {
  Columns data = specimen("ordered probit").data(900);
  const Results kept = fit(rating("probit", "", "keep = 'dummy == 0'"), data);
  for (std::size_t row = 0; row < 900; ++row) {
    if (data["dummy"][row] == 1) data["x1"][row] = data["rating"][row] = row % 2 == 0 ? NAN : -99;
  }
  const Results results = fit(rating("probit", "when = 'dummy == 0'"), data);
  check_same(kept, results);
  CHECK(results.outcomes.at(0).observations == kept.observations);
}

TEST_CASE("an outcome for each person counts once, and the person's rows must agree") {
  Columns people = specimen("ordered logit").data(400);
  std::iota(people["person"].begin(), people["person"].end(), 0);
  Columns rows = shuffled(repeated(people, "w"));
  const std::string model = rating("logit", "per = 'person'", "panel = 'person'");
  const Results results = fit(model, rows);
  check_same(fit(rating("logit"), people), results);
  CHECK(results.outcomes.at(0).observations == 400);

  const auto row = static_cast<std::size_t>(std::ranges::find(rows["w"], 3) - rows["w"].begin());
  rows["x1"][row] += 1;
  check_says(refusal([&] { (void)fit(model, rows); }), {"x1", "person"});
  check_says(refusal([&] { (void)fit(rating("logit", "per = 'person'"), rows); }), {"data.panel"});
}

TEST_CASE("parts that share nothing have the estimates that they have alone") {
  const Columns data = specimen("ordered logit").data(900);
  const std::string choice = survey_model("c_x = 0", "@ + c_x * x#");
  const std::string alone = rating("logit");
  const Results both =
      fit(survey_model("c_x = 0\nb_x = 0\nb_y = 0", "@ + c_x * x#", alone.substr(alone.find("[outcomes"))), data);
  double sum = 0;
  for (const Results& part : {fit(choice, data), fit(alone, data)}) {
    sum += part.log_likelihood;
    for (const Estimate& own : part.parameters) {
      CHECK(named(both, own.name).value == Approx(own.value).epsilon(1e-3));
      CHECK(named(both, own.name).robust_std_err == Approx(own.robust_std_err).epsilon(1e-3));
    }
  }
  CHECK(both.log_likelihood == Approx(sum));
}

TEST_CASE("default thresholds start in order wherever the scale starts") {
  const Columns data = specimen("ordered logit").data(600);
  const auto from = [&](const char* start) {
    return fit(replaced(rating("logit", "scale = 'exp(s * dummy)'"), "b_y = 0", fmt::format("b_y = 0\ns = {}", start)),
               data);
  };
  check_same(from("0"), from("0.5"));
}

TEST_CASE("a model of people alone has their number as its sample size, and their likelihood-ratio test") {
  Columns people = specimen("ordered logit").data(400);
  std::iota(people["person"].begin(), people["person"].end(), 0);
  const std::string model = rating("logit", "per = 'person'", "panel = 'person'");
  const Results large = fit(model, repeated(people, "w"));
  CHECK(large.bic() == Approx(fit(rating("logit"), people).bic()));
  const std::string tied = replaced(model, "b_y = 0", "b_y = 0\nu = -1") + "thresholds = ['u - 1', 'u', 'u + 2']";
  const Comparison comparison = compare({fit(tied, repeated(people, "w")), large}, {"small", "large"});
  CHECK(comparison.tests.at(0).degrees_of_freedom == 2);
  const Results reordered = fit(model + "levels = [1, 3, 2, 4]", repeated(people, "w"));
  CHECK(!compare({reordered, large}, {"a", "b"}).same_observations);
}

TEST_CASE("a part that reads another is simulated from what that one drew") {
  Specimen chain = specimen("ordered logit");
  chain.parameters += "b_rating = 0.5\n";
  chain.parts += "[outcomes.spend]\nfamily = 'normal'\nobserved = 'spend'\nindex = 'b_rating * rating'";
  const Table before = table_of(specimen("ordered logit").data(3000, 5));
  const Table after = simulate(chain.truth("keep = 'dummy == 0'"), before);
  const Results results = estimate(chain.blank(), after);
  check_recovers(results, chain.truth());
  CHECK(named(results, "b_rating").value == Approx(0.5).epsilon(0.02));
  check_says(predict(results, after).notes.at(0), {"'spend'", "'rating' as the data has it"});
  chain.parts = replaced(chain.parts, "b_y * y1", "b_y * spend");
  check_says(refusal([&] { (void)simulate(chain.truth(), after); }), {"lead back"});
}

TEST_CASE("an empty level, crossed thresholds and separation are named") {
  Columns data = specimen("ordered logit").data(600);
  const auto problems = [&](const std::string& model) {
    const Results results = fit(model, data);
    CHECK(!results.converged);
    return fmt::format("{}", fmt::join(results.problems, " "));
  };
  for (const std::string link : {"logit", "probit"}) {
    CAPTURE(link);
    check_says(problems(rating(link, "levels = [1, 2, 2.5, 3, 4]")), {"No row has the level '2.5'"});
    check_says(problems(rating(link, "levels = [1, 2, 3, 4, 5]")), {"No row has the level '5'"});
    check_says(problems(replaced(rating(link), "b_y * y1", "b_y * (rating == 4 and dummy)")), {"b_y", "infinity"});
    check_says(problems(replaced(rating(link), "b_y * y1", "b_y")), {"b_y", "y_threshold[1]", "not identified"});
    check_says(refusal([&] { (void)fit(rating(link, "thresholds = ['1', '0', '2']"), data); }),
               {"thresholds 1 and 2", "crossed"});
  }
}

TEST_CASE("bad outcomes are refused with the row or the line, and the name") {
  Columns data = specimen("ordered logit").data(50);
  data["rating"][6] = 7;
  const auto with = [&](const std::string& model) { return refusal([&] { (void)fit(model, data); }); };
  check_says(with(rating("logit", "levels = [1, 2, 3, 4]")), {"row 7", "rating = 7"});
  check_says(with(rating("logit", "thresholds = ['0']")), {"line", "thresholds"});
  check_says(with(rating("probt")), {"line", "Did you mean 'ordered-probit'"});
  check_says(with(rating("logit", "scal = '1'")), {"line", "Did you mean 'scale'"});
  check_says(with(rating("logit", "when = 'x1 < 0'")), {"line 10", "outcomes.y.when", "none of the rows"});
  check_says(with(outcome("b = 1", "family = 'custom'\nlog_likelihood = 'log(b * (7 - rating))'")),
             {"row 7", "rating = 7"});
  check_says(refusal([&] { (void)simulate(specimen("custom").truth(), table_of(data)); }), {"'trips'", "simulate"});
  data["rating"][6] = NAN;
  check_says(with(rating("logit")), {"row 7", "'rating'"});
}

TEST_CASE("outcomes predict their levels' probabilities or their mean, and elasticities match scenarios") {
  const Columns data = specimen("joint").data(700);
  const Table table = table_of(data);
  const Results results = estimate(specimen("joint").blank(), table);
  const auto value = [&](const char* name) { return named(results, name).value; };
  const Prediction base = predict(results, table, {.elasticities = {"x1", "x2"}, .wants_rows = true});
  const Columns rows = columns_of(base.rows.value());
  for (std::size_t row = 0; row < 700; ++row) {
    const double index = value("b_x") * data.at("x1")[row] + value("b_y") * data.at("y1")[row];
    if (data.at("av2")[row] == 1)
      CHECK(std::log(rows.at("p_rating_2")[row]) ==
            Approx(static_cast<double>(log_of_band("logit", value("t1") - index, value("t2") - index))));
    else
      CHECK(std::isnan(rows.at("p_rating_2")[row]));
    CHECK(rows.at("spend_mean")[row] == Approx(value("b_y") * data.at("x2")[row]));
  }
  for (const std::size_t column : {0, 1}) {
    const Prediction up = predict(results, table, {.set = {fmt::format("x{0} = x{0} * 1.000001", column + 1)}});
    for (std::size_t part = 0; part < 3; ++part) {
      const PredictedPart& before = base.outcomes.at(part);
      const double change = up.outcomes.at(part).change.value().shares[0].value / before.outcome.shares[0].value;
      CHECK(before.elasticities.at(column).shares[0].value == Approx(change * 1e6).epsilon(1e-4));
    }
  }
}

}  // namespace
}  // namespace logsum::testing
