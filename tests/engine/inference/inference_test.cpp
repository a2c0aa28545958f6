// Diagnosis, bounds, signs and derived values.
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using Status = Estimate::Status;
using Names = std::vector<std::string>;

Names with_status(const Results& results, Status status) {
  Names names;
  for (const Estimate& estimate : results.parameters) {
    if (estimate.status != status) continue;
    names.push_back(estimate.name);
    CHECK(std::isnan(estimate.std_err));
  }
  return names;
}

/// The survey's model with a parameter `extra` in one more term.
std::string with_extra(std::string_view term, std::string_view rest = "") {
  return survey_model("b_x = 0\nb_y = 0\nextra = 0", fmt::format("@ + b_x * x# + b_y * y# + {}", term), rest);
}

TEST_CASE("parameters that are not identified are named, in any units, and the others keep their errors") {
  const Columns data = survey(800);
  const Results healthy = fit(survey_model(), data);
  const std::map<std::string, Names> faults{{"(# == 1)", {"asc_b", "asc_c", "extra"}},
                                            {"(2 * y# + w)", {"b_y", "extra"}},
                                            {"w", {"extra"}},
                                            {"if(# == 1, w / 10, 0.1 * w)", {"extra"}},
                                            {"(x# < 0)", {"extra"}}};
  for (const auto& fault : faults) {
    for (const char* unit : {"1", "1e-7", "1e7"}) {
      CAPTURE(fault.first);
      CAPTURE(std::string(unit));
      const Results results = fit(with_extra(fmt::format("extra * {} * {}", fault.first, unit)), data);
      CHECK(!results.converged);
      CHECK(with_status(results, Status::not_identified) == fault.second);
      check_says(results.problems.at(0), {"not identified", "extra"});
      CHECK(named(results, "b_x").std_err == doctest::Approx(named(healthy, "b_x").std_err).epsilon(1e-4));
      CHECK(named(results, "b_x").robust_std_err ==
            doctest::Approx(named(healthy, "b_x").robust_std_err).epsilon(1e-4));
      CHECK(results.aic() == doctest::Approx(healthy.aic()));
    }
  }
}

TEST_CASE("nonlinear redundancies are found too") {
  const Columns data = survey(800);
  const char* linear = "@ + b_x * x# + b_y * y#";
  CHECK(with_status(fit(survey_model("b_x = -1\nb_y = 0\ns = 2", "@ + s * b_x * x# + b_y * y#"), data),
                    Status::not_identified) == Names{"b_x", "s"});
  const Results lone =
      fit(survey_model("b_x = 0\nb_y = 0\nl = 1", linear, "[nests.n]\nlambda = 'l'\nmembers = ['b']"), data);
  CHECK(with_status(lone, Status::not_identified) == Names{"l"});
  check_says(lone.problems.at(0), {"nest"});
  CHECK(with_status(
            fit(survey_model("b_x = 0\nb_y = 0\nl = 1", linear, "[nests.n]\nlambda = 'l'\nmembers = ['a', 'b', 'c']"),
                data),
            Status::not_identified)
            .size() == 5);
}

TEST_CASE("a term that predicts perfectly runs to infinity, but a rare or extreme one is no fault") {
  Columns data = survey(3000);
  for (std::size_t row = 0; row < 3000; ++row) {
    data["never_b"].push_back(row < 60 && data["choice"][row] != 2 ? 1 : 0);
    data["rare"].push_back(0);
  }
  for (const double choice : {1, 2}) {
    std::size_t row = 0;
    while (data["choice"][row] != choice || data["av2"][row] == 0) ++row;
    data["rare"][row] = 1;
  }
  const Results closed = fit(replaced(survey_model(), "\"av2\"", "\"av2 and not never_b\""), data);
  for (const char* method : {"trust-region", "newton", "bfgs"}) {
    for (const char* size : {"1", "1e-7", "1e7", "x1"}) {
      CAPTURE(std::string(method));
      CAPTURE(std::string(size));
      const Results results =
          fit(with_extra(fmt::format("extra * (# == 2) * never_b * {}", size)), data, {.method = method});
      CHECK(with_status(results, Status::infinite) == Names{"extra"});
      check_says(results.problems.at(0), {"extra runs to infinity"});
      CHECK(named(results, "asc_b").std_err == doctest::Approx(named(closed, "asc_b").std_err).epsilon(1e-4));
      CHECK(fit(with_extra(fmt::format("extra * (# == 2) * rare * {}", size)), data, {.method = method}).converged);
    }
  }
  CHECK(with_status(fit(with_extra("extra * (# == 2) * (1 - never_b)"), data), Status::infinite) ==
        Names{"asc_b", "extra"});
  CHECK(with_status(fit(with_extra("extra * (# == choice)"), data), Status::estimated).empty());
  const std::string nested = survey_model("b_x = 0\nb_y = 0\nextra = 0\nl = { start = 0.9, upper = 5 }",
                                          "@ + b_x * x# + b_y * y# + extra * (# == 2) * never_b",
                                          "[nests.n]\nlambda = 'l'\nmembers = ['b', 'c']");
  CHECK(with_status(fit(nested, data), Status::infinite) == Names{"extra"});
  CHECK(fit(with_extra("extra * (# == 2) * (2000 + w)"), data).converged);
  CHECK(
      fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * (x# + 1e5 * (# != choice) * rare) + b_y * y#"), data).converged);
}

TEST_CASE("a bound and a fixed value act alike") {
  const Columns data = survey(800);
  const Results bound = fit(survey_model("b_x = { lower = -0.5 }\nb_y = 0"), data);
  const Results fixed = fit(survey_model("b_x = { start = -0.5, fixed = true }\nb_y = 0"), data);
  check_same(fixed, bound);
  CHECK(with_status(bound, Status::at_bound) == Names{"b_x"});
  CHECK(with_status(fixed, Status::fixed) == Names{"b_x"});
}

TEST_CASE("a derived value has the error that it would have as a parameter") {
  const Columns data = survey(800);
  const Estimate ratio =
      fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + b_y * y#", "[derived]\nratio = 'b_y / b_x'"), data)
          .derived.at(0);
  const Estimate direct = named(fit(survey_model("b_x = 0\nratio = 0", "@ + b_x * (x# + ratio * y#)"), data), "ratio");
  CHECK(ratio.value == doctest::Approx(direct.value).epsilon(1e-4));
  CHECK(ratio.robust_std_err == doctest::Approx(direct.robust_std_err).epsilon(1e-4));

  const Results loose =
      fit(with_extra("extra * (# == 1)", "[derived]\ngap = 'asc_b - extra'\nsum = 'asc_b + extra'"), data);
  CHECK(loose.derived[0].std_err == doctest::Approx(named(fit(survey_model(), data), "asc_b").std_err).epsilon(1e-4));
  CHECK(loose.derived[1].status == Status::not_identified);
}

TEST_CASE("what cannot be measured gets no error") {
  const Columns data = survey(300);
  const char* linear = "@ + b_x * x# + b_y * y#";
  const Results results =
      fit(survey_model("b_x = 0\nb_y = 0", linear,
                       "[derived]\nq = 'log(b_x)'\n[nests.n]\nlambda = 0.9\nmembers = { b = '0.5', c = '1' }"),
          data);
  CHECK(std::isnan(results.derived.at(0).std_err));
  check_says(to_text(results), {"q has no value", "shares of b add up to 0.5"});
  check_says(
      refusal([&] { fit(survey_model("b_x = 0\nb_y = 0", linear, "", "cluster = 'dummy'\nweight = 'dummy'"), data); }),
      {"data.cluster"});
}

TEST_CASE("the constants-only log likelihood is that of the model with constants only") {
  const Columns data = survey(500);
  CHECK(fit(survey_model(), data).constants_log_likelihood ==
        doctest::Approx(fit(survey_model("", "@"), data).log_likelihood).epsilon(1e-8));
}

TEST_CASE("a deviation leaves a bound of zero, whichever way the draws tilt it there") {
  const examples::Example example = examples::make("mixed");
  const Table table = simulate_data(example, 0, 1600);
  const Model model = parse_model(replaced(example.model, "_sd = 0.1", "_sd = { start = 0, lower = 0 }"));
  for (const std::uint64_t seed : {1, 2, 3, 4})
    CHECK(with_status(estimate(model, table, {.draws = 64, .seed = seed}), Status::at_bound).empty());
}

TEST_CASE("draws do not identify what the integral does not") {
  const examples::Example example = examples::make("mixed");
  const std::string model =
      replaced(replaced(replaced(example.model, "car_sd * z_car", "car_sd * z_car + twin * z_twin"), "car_sd = 0.1",
                        "car_sd = 0.7\ntwin = 0.7"),
               "[draws]", "[draws]\nz_twin = 'normal'");
  const Results results = estimate(parse_model(model), simulate_data(example, 0, 2400), {.draws = 256});
  CHECK(with_status(results, Status::not_identified) == Names{"car_sd", "twin"});
}

TEST_CASE("a parameter at which the scores vanish gets no robust error") {
  const Results results = fit(survey_model("b_x = 0\nroot = 1", "@ + b_x * x# - root ^ 2 * y#"), survey(500));
  CHECK(results.converged);
  CHECK(std::isnan(named(results, "root").t()));
}

TEST_CASE("deviations leave zero and are reported positive, with the likelihood that belongs to them") {
  const examples::Example example = examples::make("mixed");
  const Table table = simulate_data(example, 0, 2400);
  const std::string cholesky = replaced(replaced(example.model, "car_sd * z_car", "car_sd * z_car + link * z_time"),
                                        "car_sd = 0.1", "car_sd = 0.1\nlink = 0");
  for (const char* start : {"_sd = 0", "_sd = -0.5"}) {
    const Results results = estimate(parse_model(replaced(cholesky, "_sd = 0.1", start)), table, {.draws = 64});
    REQUIRE(results.converged);
    CHECK(named(results, "time_sd").value > 0.3);
    CHECK(named(results, "car_sd").value > 0.5);
    CHECK(results.simulation.error > 0);
    if (start == std::string_view("_sd = -0.5")) CHECK(!results.simulation.flipped.empty());
    const auto saved = std::make_shared<Results>(parse_results(to_json(results)));
    const Results again = estimate(parse_model(cholesky), table, {.batch = "full", .start = saved, .draws = 64});
    CHECK(again.iterations == 0);
    CHECK(again.robust_covariance[2][3] == doctest::Approx(results.robust_covariance[2][3]).epsilon(1e-9));
  }
}

}  // namespace
}  // namespace logsum::testing
