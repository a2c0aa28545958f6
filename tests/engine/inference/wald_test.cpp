#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

const Results& by_segment() {
  static const Results results =
      fit(survey_model("b_x = 0\nb_y = 0\nunit = { start = 1, fixed = true }", "@ + b_x[w] * x# + unit * b_y * y#",
                       "[derived]\nratio = 'b_y / b_x[w]'", "cluster = 'person'"),
          survey(2000));
  return results;
}

double statistic(const std::vector<std::string>& equations) { return wald_test(by_segment(), equations).statistic; }

TEST_CASE("a Wald test of one value is its t test") {
  const WaldTest test = wald_test(by_segment(), {"asc_c = 0"});
  CHECK(test.statistic == Approx(std::pow(named(by_segment(), "asc_c").t(), 2)));
  CHECK(test.p == Approx(named(by_segment(), "asc_c").p()));
  CHECK(statistic({"ratio[2] == 0"}) == Approx(std::pow(by_segment().derived[1].t(), 2)));
}

TEST_CASE("a joint Wald test uses the covariance") {
  const Covariance& v = by_segment().robust_covariance;
  const double b = by_segment().parameters[0].value - 0.3;
  const double c = by_segment().parameters[1].value + 0.2;
  const double right =
      (b * b * v[1][1] - 2 * b * c * v[0][1] + c * c * v[0][0]) / (v[0][0] * v[1][1] - v[0][1] * v[0][1]);
  const WaldTest test = wald_test(by_segment(), {"asc_b = 0.3", "asc_c = -0.2"});
  CHECK(test.statistic == Approx(right));
  CHECK(test.degrees_of_freedom == 2);
  CHECK(test.p == Approx(std::exp(-right / 2)));
}

TEST_CASE("equations that say the same give the same test") {
  const double right = statistic({"b_x[1] = b_x[2]", "b_x[2] = b_x[3]"});
  const std::vector<std::string> one_too_many{"b_x[1] = b_x[2]", "b_x['2'] = b_x[3]", "1000 * b_x[1] = 1000 * b_x[3]"};
  CHECK(statistic(one_too_many) == Approx(right));
  CHECK(wald_test(by_segment(), one_too_many).degrees_of_freedom == 2);
  CHECK(statistic({"b_x[w] = b_x[1]"}) == Approx(right));
}

TEST_CASE("a Wald test says what it cannot test") {
  const auto problem = [](const std::vector<std::string>& equations) { return refusal([&] { statistic(equations); }); };
  for (const char* equation : {"b_y", "b_y >= 0", "= 0", "b_y ="}) check_says(problem({equation}), {"not an equation"});
  check_says(problem({"b_z = 0"}), {"'b_z' is not a parameter"});
  check_says(problem({"b_x[7] = 0"}), {"no such member"});
  check_says(problem({"unit = 2"}), {"cannot be tested"});
  check_says(problem({"b_y = 0", "b_y = 1"}), {"contradict"});
  check_says(problem({}), {"needs an equation"});
}

}  // namespace
}  // namespace logsum::testing
