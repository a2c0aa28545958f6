// Forecasts, elasticities, comparisons, and the reports that show them.
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

struct Case {
  std::string name;
  std::size_t situations;
  std::string column;
};

TEST_CASE("in every family, prediction gives the estimation's fit, and elasticities match scenarios") {
  for (const Case& each : std::vector<Case>{{"logit", 2000, "train_cost"},
                                            {"nested", 2000, "coach_time"},
                                            {"cross-nested", 4000, "coach_cost"},
                                            {"boxcox", 2000, "car_time"},
                                            {"money-space", 2000, "income"},
                                            {"mixed", 1600, "train_time"},
                                            {"many-tastes", 1000, "x1"}}) {
    CAPTURE(each.name);
    const examples::Example example = examples::make(each.name);
    const Table table = simulate_data(example, 0, each.situations);
    const Results results = parse_results(to_json(estimate(parse_model(example.model), table, {.draws = 32})));
    const Prediction base = predict(results, table, {.elasticities = {each.column}});
    CHECK(base.log_likelihood == Approx(results.log_likelihood).epsilon(1e-10));
    const auto scaled = [&](double factor) {
      return predict(results, table, {.set = {fmt::format("{0} = {0} * {1}", each.column, factor)}});
    };
    const Prediction up = scaled(1.0001);
    const Prediction down = scaled(0.9999);
    double total = 0;
    for (std::size_t j = 0; j < 3; ++j) {
      const double share = base.outcome.shares.at(j).value;
      total += share;
      CHECK(up.base.value().shares[j].value == Approx(share));
      CHECK(base.elasticities[0].shares[j].value ==
            Approx((up.outcome.shares[j].value - down.outcome.shares[j].value) / 0.0002 / share).epsilon(1e-6));
    }
    CHECK(total == Approx(1));
  }
}

TEST_CASE("intervals are the delta method's") {
  const Columns data = survey(600);
  const Table table = table_of(data);
  const Results results =
      fit(survey_model("b_x = 0\nb_y = 0\nl = { start = 0.9, upper = 3 }", "@ + b_x * x# + b_y * y#",
                       "[nests.n]\nlambda = 'l'\nmembers = ['b', 'c']", "weight = 'w'"),
          data);
  const auto answers = [&](const Results& from) {
    const Prediction p = predict(from, table, {.set = {"x2 = x2 + 1"}, .elasticities = {"x2"}});
    return std::vector{p.outcome.shares[1], p.change.value().shares[0], p.change.value().logsum,
                       p.elasticities[0].shares[2]};
  };
  const std::vector<Estimate> centre = answers(results);
  std::vector<std::vector<Estimate>> moved;
  for (std::size_t k = 0; k < 5; ++k) {
    Results shifted = results;
    shifted.parameters[k].value += 1e-6;
    moved.push_back(answers(shifted));
  }
  for (std::size_t index = 0; index < centre.size(); ++index) {
    double variance = 0;
    for (std::size_t i = 0; i < 5; ++i) {
      for (std::size_t j = 0; j < 5; ++j) {
        variance += (moved[i][index].value - centre[index].value) * results.robust_covariance[i][j] *
                    (moved[j][index].value - centre[index].value) * 1e12;
      }
    }
    CHECK(centre[index].robust_std_err / std::sqrt(variance) == Approx(1).epsilon(1e-3));
  }
}

TEST_CASE("a logit with constants gives back the observed shares, row by row in the data's order") {
  Columns data = survey(500);
  const Results results =
      fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * (x# + 100) + b_y * y#", "", "weight = 'w'"), data);
  const Prediction fitted = predict(results, table_of(data));
  for (std::size_t j = 0; j < 3; ++j)
    CHECK(fitted.outcome.shares[j].value * 500 == Approx(fitted.observed[j]).epsilon(1e-4));

  data.erase("choice");
  const Prediction closed = predict(results, table_of(data), {.keep = "dummy", .set = {"av3 = 0"}, .wants_rows = true});
  CHECK(closed.outcome.shares[2].value == 0);
  CHECK(std::isnan(closed.log_likelihood));
  const Table& rows = closed.rows.value();
  for (std::size_t index = 0; index < rows.rows(); index += 9) {
    const auto row = static_cast<std::size_t>(rows.find("row")->cells[index] - 1);
    const auto utility = [&](int j) {
      return (j == 2 ? named(results, "asc_b").value : 0) +
             named(results, "b_x").value * (data[fmt::format("x{}", j)][row] + 100) +
             named(results, "b_y").value * data[fmt::format("y{}", j)][row];
    };
    const double logsum = std::log(std::exp(utility(1)) + data["av2"][row] * std::exp(utility(2)));
    CHECK(data["dummy"][row] == 1);
    CHECK(rows.find("logsum")->cells[index] == Approx(logsum));
    CHECK(rows.find("p_a")->cells[index] == Approx(std::exp(utility(1) - logsum)));
  }
  check_says(refusal([&] { predict(results, table_of(data), {.set = {"x9 = 1"}}); }), {"'x9'", "Did you mean"});
  check_says(refusal([&] {
               predict(results, table_of(data), {.set = {"av1 = 0", "av2 = 0"}});
             }),
             {"no alternative is available"});
}

TEST_CASE("long data has elasticities by alternative, and probabilities beside its ids") {
  const Columns data = shuffled(lengthened(survey(300), false));
  const Results results =
      fit("[data]\nsituation = 'situation'\nalternative = 'alt'\nchoice = 'chosen'\n[parameters]\nb = "
          "0\n[every_alternative]\nutility = 'b * log(x)'",
          data);
  const Prediction base = predict(results, table_of(data), {.elasticities = {"x@2"}, .wants_rows = true});
  const Prediction up = predict(results, table_of(data), {.set = {"x = x * if(alt == 2, 1.000001, 1)"}});
  CHECK(base.elasticities[0].shares[0].value ==
        Approx((up.outcome.shares[0].value / base.outcome.shares[0].value - 1) * 1e6).epsilon(1e-4));
  double log_likelihood = 0;
  for (std::size_t row = 0; row < data.at("alt").size(); ++row) {
    REQUIRE(base.rows.value().find("situation")->cells[row] == data.at("situation")[row]);
    log_likelihood += data.at("chosen")[row] * std::log(base.rows.value().find("probability")->cells[row]);
  }
  CHECK(log_likelihood == Approx(results.log_likelihood));
}

TEST_CASE("conditional tastes average to the population's, and differ between people") {
  const examples::Example example = examples::make("mixed");
  const Table table = simulate_data(example, 0, 2400);
  const Results results = estimate(parse_model(example.model), table, {.draws = 200});
  const Table people = predict(results, table, {.wants_people = true}).people.value();
  REQUIRE(people.rows() == 300);
  const double* tastes = people.find("time_taste")->cells;
  const Spread spread{{tastes, tastes + 300}};
  CHECK(spread.mean() ==
        Approx(-std::exp(named(results, "time_mean").value + std::pow(named(results, "time_sd").value, 2) / 2))
            .epsilon(0.03));
  CHECK(spread.deviation() > 0.2);
}

TEST_CASE("a likelihood-ratio test is given only where it holds") {
  const Columns data = survey(400);
  const auto test = [&](std::string_view small_keys, std::string_view large_keys) {
    return compare({fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + b_y * y#", "", large_keys), data),
                    fit(survey_model("b_x = 0", "@ + b_x * x#", "", small_keys), data)},
                   {"large", "small"})
        .tests.at(0);
  };
  const Comparison::Test plain = test("", "");
  CHECK(plain.restricted == 1);
  CHECK(plain.degrees_of_freedom == 1);
  CHECK(plain.p / std::erfc(std::sqrt(plain.statistic / 2)) == Approx(1));
  check_says(test("keep = 'person > 0'", "keep = 'person < 79'").withheld, {"different observations"});
  check_says(test("weight = 'w'", "weight = 'w'").withheld, {"weights"});
  check_says(test("", "cluster = 'person'").withheld, {"cluster"});
}

TEST_CASE("names stay text in every format, and the results file gives back what was saved") {
  const std::string name = "=<b>&_|%";
  const Results results = fit(
      survey_model(fmt::format("b_x = 0\n'{}' = 0", name), fmt::format("@ + b_x * x# + `{}` * y#", name)), survey(200));
  check_says(to_table(results, "t.csv"), {"\n'=<b>&_|%,"});
  check_says(to_table(results, "t.md"), {R"(=\<b\>\&\_\|%)"});
  check_says(to_table(results, "t.tex"), {R"(=\textless{}b\textgreater{}\&\_\textbar{}\%)"});
  check_says(to_html(results), {"=&lt;b&gt;&amp;_|%"});
  CHECK(to_html(results).find("<b>") == std::string::npos);
  CHECK(to_json(parse_results(to_json(results))) == to_json(results));
  check_says(refusal([&] { parse_results(replaced(to_json(results), "\"format\": 1", "\"format\": 3")); }),
             {"format 3"});
  check_says(refusal([] { parse_results("{}"); }), {"not a results file"});
}

}  // namespace
}  // namespace logsum::testing
