// Which test a pair of models gets.
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

struct Specification {
  std::string parameters;
  std::string utility;
  std::string rest{};
};

/// Only the formulas and the fit matter here, so the results are made up, with each parameter at its start.
Results results_of(const Specification& specification, double log_likelihood) {
  Results results{.converged = true, .log_likelihood = log_likelihood, .null_log_likelihood = -1000};
  results.model.text =
      survey_model(replaced(specification.parameters, "; ", "\n"), "@ + " + specification.utility, specification.rest);
  for (const Model::Parameter& parameter : parse_model(results.model.text).parameters) {
    results.parameters.push_back({.name = parameter.name, .value = parameter.start});
    if (parameter.fixed) results.parameters.back().status = Estimate::Status::fixed;
    results.degrees_of_freedom += parameter.fixed ? 0 : 1;
  }
  return results;
}

Comparison compared(const Specification& small, const Specification& large) {
  return compare({results_of(small, -810), results_of(large, -800)}, {"small", "large"});
}

void check_tested(const Specification& small, const Specification& large) {
  INFO(small.utility, " within ", large.utility);
  const Comparison comparison = compared(small, large);
  CHECK(comparison.tests.at(0).withheld == "");  // NOLINT(readability-container-size-empty): it shows the reason.
  CHECK(comparison.tests.at(0).statistic == 20);
  CHECK(comparison.non_nested_tests.empty());
}

void check_withheld(const Specification& small, const Specification& large, std::string_view reason) {
  INFO(small.utility, " within ", large.utility);
  const Comparison comparison = compared(small, large);
  check_says(comparison.tests.at(0).withheld, {reason});
  CHECK(std::isnan(comparison.tests.at(0).p));
  CHECK(comparison.non_nested_tests.size() == 1);
}

const Specification plain{"b = 0", "b * x#"};
const Specification rich{"b = 0; c = 0; d = 0; e = 0; f = 0",
                         "b * x# + c * y# + (d * x# + e * y#) * dummy + f * x# * w"};
const std::string normal_draw = "[draws]\nz = 'normal'\n";

Specification with(Specification specification, std::string_view parameters, std::string_view rest) {
  specification.parameters += fmt::format("; {}", parameters);
  specification.rest += rest;
  return specification;
}

std::string nest(std::string_view name, std::string_view members) {
  return fmt::format("[nests.{0}]\nlambda = '{0}_lambda'\nmembers = {1}\n", name, members);
}

TEST_CASE("renamed, split and rewritten coefficients keep their likelihood-ratio test") {
  check_tested({"slope = 0", "slope * X#"}, rich);
  check_tested(plain, {"b1 = 0; b2 = 0; b3 = 0", "b# * x#"});
  check_tested(plain, {"on = 0; off = 0", "if(dummy, on, off) * x#"});
  check_tested({"b = -1; value = 0", "b * (x# + value * y#)"}, rich);
  check_tested({"b = 0; c = 0; mu = 1", "if(dummy, mu, 1) * (b * x# + c * y#)"}, rich);
  check_tested({"b = 0; shape = { start = 1, fixed = true }", "b * boxcox(x#, shape)"}, rich);
  check_tested({"b = 0; g = { start = 0, fixed = true }", "b * x# + g * q#"}, rich);
  check_tested({"b = 0", "b * log(x#)"}, {"b = 0; shape = 1", "b * boxcox(x#, shape)"});
  check_tested({"b = 0; k = 1", "b * boxcox(x#, k)"}, {"b = 0; k1 = 1; k2 = 1; k3 = 1", "b * boxcox(x#, k#)"});
}

TEST_CASE("a nest must be one that the larger model can form") {
  const Specification nested = with(plain, "n_lambda = 1", nest("n", "['b', 'c']"));
  const std::string crossed = nest("m", "{ a = 1, b = 'share' }") + nest("n", "{ b = '1 - share', c = 1 }");
  check_tested(plain, nested);
  check_tested(nested, with(rich, "other_lambda = 1", nest("other", "['c', 'b']")));
  check_tested(nested, with(plain, "m_lambda = 1; n_lambda = 1; share = 0.5", crossed));
  check_tested(with(plain, "n_lambda = { start = 1, fixed = true }", nested.rest), rich);
  check_withheld(nested, rich, "the nest 'n'");
  check_withheld(nested, with(rich, "n_lambda = 1", nest("n", "['a', 'b']")), "the nest 'n'");
  check_withheld(nested, with(rich, "n_lambda = { start = 0.5, fixed = true }", nested.rest), "the nest 'n'");
  check_withheld(with(plain, "m_lambda = 1; n_lambda = 1; share = 0.5", crossed),
                 with(rich, "m_lambda = 1; n_lambda = 1; share = { start = 0.5, fixed = true }", crossed), "shares");
}

TEST_CASE("a deviation needs a draw of its kind on its column") {
  const Specification mixed{"b = 0; s = 1", "(b + s * z) * x#", normal_draw};
  const auto rich_with = [](const char* deviation, const char* term, const std::string& draws) {
    return with({rich.parameters, rich.utility + term}, deviation, draws);
  };
  check_tested(plain, mixed);
  check_tested(mixed, rich_with("sd = 1", " + sd * z * x#", normal_draw));
  check_withheld(mixed, rich, "draws");
  check_withheld(mixed, rich_with("sd = { start = 0, fixed = true }", " + sd * z * x#", normal_draw), "draws");
  check_withheld(mixed, rich_with("sd = 1", " + sd * z * x#", "[draws]\nz = 'uniform'\n"), "distribution");
  check_withheld(mixed, rich_with("sd = 1", " + sd * z * y#", normal_draw), "a random coefficient of 'x1'");
}

TEST_CASE("a shape, a scale or a column that the larger model lacks withholds the test") {
  check_withheld({"b = 0; k = 1", "b * boxcox(x#, k)"}, rich, "a nonlinear parameter of 'x1'");
  check_withheld({"b = 0; k = 1", "b * max(x# - k, 0)"}, rich, "a nonlinear parameter of 'x1'");
  check_withheld({"b = 0; c = 0; mu = 1", "if(dummy, mu, 1) * (b * x# + c * y# + @)"},
                 {"b = 0; c = 0; d = 0; e = 0", "b * x# + c * y# + (d * x# + e * y#) * w"}, "a scale");
  check_withheld({"b = 0; c = 0", "b * x# + c * y#"}, {"b1 = 0; b2 = 0; b3 = 0", "b# * x#"}, "a coefficient of 'y1'");
}

TEST_CASE("columns that may add up to the smaller model's get both tests") {
  const Comparison comparison = compared({"b = 0", "b * total#"}, {"b = 0; c = 0", "b * ride# + c * wait#"});
  CHECK(comparison.tests.at(0).statistic == 20);
  check_says(comparison.tests.at(0).caution, {"valid only if", "'total"});
  CHECK(comparison.non_nested_tests.size() == 1);
}

TEST_CASE("Ben-Akiva and Swait's bound follows its formula") {
  const Specification other{"c = 0", "c * y#"};
  const Comparison same_size = compare({results_of(plain, -802), results_of(other, -800)}, {"x", "y"});
  const Comparison::NonNestedTest& test = same_size.non_nested_tests.at(0);
  CHECK(test.preferred == 1);
  CHECK(test.difference == Approx(0.002));
  CHECK(test.p == Approx(0.02275013));  // Φ(−2)
  check_says(to_text(same_size), {"Ben-Akiva and Swait", "y over x"});
  check_says(to_json(same_size), {"\"non_nested_tests\"", R"("preferred": "y")"});

  const Specification shaped{"b = 0; k = 1", "b * boxcox(x#, k)"};
  const auto against_rich = [&](double log_likelihood) {
    return compare({results_of(shaped, log_likelihood), results_of(rich, -800)}, {"shaped", "rich"})
        .non_nested_tests.at(0);
  };
  CHECK(against_rich(-806).preferred == 1);
  CHECK(against_rich(-806).p == Approx(0.001349898));  // Φ(−√(6 + 3))
  CHECK(against_rich(-802).preferred == 0);
  CHECK(against_rich(-802).p == 1);
}

TEST_CASE("estimated models get the test that holds for them") {
  const Columns data = survey(400);
  const Results shaped = fit(survey_model("b = -1\nk = 1", "@ + b * boxcox(x#, k)"), data);
  const Results linear = fit(survey_model("b = 0\nc1 = 0\nc2 = 0\nc3 = 0", "@ + b * x# + c# * y#"), data);
  const Results clustered = fit(survey_model("b = 0", "@ + b * y#", "", "cluster = 'person'"), data);
  const Comparison comparison = compare({shaped, linear, clustered}, {"shaped", "linear", "clustered"});
  check_says(comparison.tests.at(0).withheld, {"nonlinear"});
  REQUIRE(comparison.non_nested_tests.size() == 1);
  CHECK(comparison.non_nested_tests[0].difference ==
        Approx(std::abs(linear.adjusted_rho_squared() - shaped.adjusted_rho_squared())));
}

}  // namespace
}  // namespace logsum::testing
