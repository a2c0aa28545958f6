// Latent classes: their likelihood, their numbering, what is said of them, and what they predict.
#include <numeric>

#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

TEST_CASE("the likelihood, the shares and each person's probabilities follow from the classes' own logits") {
  const Columns data = specimen("classes").data(1000);
  const Results results = estimate(specimen("classes").blank(), table_of(data));
  const auto value = [&](const std::string& name) { return named(results, name).value; };
  const Prediction prediction = predict(results, table_of(data), {.wants_people = true});
  const Columns people = columns_of(prediction.people.value());
  double log_likelihood = 0;
  double second_share = 0;
  for (std::size_t person = 0; person < 200; ++person) {
    const double prior = 1 / (1 + std::exp(-value("g[2]") * data.at("w")[5 * person]));
    std::array joint{1 - prior, prior};
    for (std::size_t row = 5 * person; row < 5 * person + 5; ++row) {
      for (const std::size_t number : {0, 1}) {
        const auto odds = [&](double j) {
          const auto cell = [&](const char* stem) { return data.at(fmt::format("{}{}", stem, j))[row]; };
          return cell("av") * std::exp(value("b_x") * cell("x") + value("b_y") * cell("y") +
                                       (j == 2 ? value(fmt::format("asc[{}]", number + 1)) : 0));
        };
        joint[number] *= odds(data.at("choice")[row]) / (odds(1) + odds(2) + odds(3));
      }
    }
    log_likelihood += std::log(joint[0] + joint[1]);
    second_share += prior / 200;
    CHECK(people.at("p_class_2")[person] == Approx(joint[1] / (joint[0] + joint[1])));
  }
  CHECK(results.log_likelihood == Approx(log_likelihood).epsilon(1e-10));
  CHECK(results.classes.at(1).share == Approx(second_share));
  CHECK(results.classes[1].profile.at(0).value < results.classes[0].profile.at(0).value);
}

TEST_CASE("classes are numbered by falling share, wherever they start") {
  const Table table = table_of(specimen("classes").data(1500));
  const std::string swapped = replaced(replaced(specimen("classes").text(), "[-1.5, 2]", "[2, -1.5]"), "-0.4", "0.4");
  const Results results = estimate(parse_model(swapped), table, {.starts = 1});
  check_same(estimate(specimen("classes").truth(), table, {.starts = 1}), results);
  CHECK(results.classes.at(0).share > results.classes.at(1).share);
}

TEST_CASE("one class is the plain model, and of several numbers the best by BIC is kept") {
  const Columns data = specimen("classes").data(2000);
  const std::string model = survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + b_y * y#", "", "panel = 'person'");
  const std::string by_class = replaced(model, "asc_b +", "asc_b[class] +");
  CHECK(fit(by_class, data, {.classes = {1}}).log_likelihood == Approx(fit(model, data).log_likelihood).epsilon(1e-9));
  const Results results = parse_results(to_json(fit(by_class, data, {.classes = {1, 2, 3}})));
  CHECK(results.classes.size() == 2);
  CHECK(results.class_counts.size() == 3);
  CHECK(predict(results, table_of(data)).log_likelihood == Approx(results.log_likelihood));
  check_says(compare({fit(model, data), results}, {"one", "two"}).tests.at(0).withheld, {"classes"});
}

TEST_CASE("a class that is empty, or the same as another, is named") {
  const auto problem = [](const char* parameter) {
    const Results results =
        fit(survey_model(parameter, "@ + b[class] * x# + 0.5 * y#", "[classes]\ncount = 2", "panel = 'person'"),
            survey(1500));
    CHECK(!results.converged);
    return results.problems.at(0);
  };
  check_says(problem("b = { start = [-1, 30], fixed = true }"), {"Class 2 is empty"});
  check_says(problem("b = { start = -1, fixed = true }"), {"Classes 1 and 2 coincide"});
}

TEST_CASE("elasticities and intervals take in the change of membership") {
  const Table table = table_of(specimen("classes").data(1000));
  const Results results = estimate(specimen("classes").truth(), table, {.starts = 1});
  const auto share = [&](const Results& from, const char* scenario) {
    return predict(from, table, {.set = {scenario}}).outcome.shares[1];
  };
  const Prediction base = predict(results, table, {.elasticities = {"w", "x2"}});
  const double centre = base.outcome.shares[1].value;
  CHECK(base.elasticities[0].shares[1].value ==
        Approx((share(results, "w = w * 1.000001").value / centre - 1) * 1e6).epsilon(1e-4));
  CHECK(base.elasticities[1].shares[1].value ==
        Approx((share(results, "x2 = x2 * 1.000001").value / centre - 1) * 1e6).epsilon(1e-4));

  std::vector<double> slopes;
  for (std::size_t k = 0; k < results.parameters.size(); ++k) {
    Results moved = results;
    moved.parameters[k].value += 1e-6;
    slopes.push_back((share(moved, "w = w").value - centre) / 1e-6);
  }
  double variance = 0;
  for (std::size_t k = 0; k < slopes.size(); ++k)
    variance += slopes[k] * std::inner_product(slopes.begin(), slopes.end(), results.robust_covariance[k].begin(), 0.0);
  CHECK(base.outcome.shares[1].robust_std_err / std::sqrt(variance) == Approx(1).epsilon(1e-3));
}

TEST_CASE("a mean over the classes weighs them by their shares") {
  const std::string model = survey_model("b = 0", "@ + b[class] * x#",
                                         "[classes]\ncount = 2\n[derived]\nm = 'mean(b[class])'\nown = '2 * b[class]'\n"
                                         "exact = 'b[1] + (b[2] - b[1]) * logistic(class_constant[2])'",
                                         "panel = 'person'");
  const Results results = fit(replaced(model, "asc_b +", "asc_b[class] +"), specimen("classes").data(1500));
  REQUIRE(results.derived.size() == 4);
  CHECK(results.derived[2].name == "own[2]");
  CHECK(results.derived[0].value == Approx(results.derived[3].value));
  CHECK(results.derived[0].robust_std_err == Approx(results.derived[3].robust_std_err).epsilon(1e-4));
}

TEST_CASE("a membership that cannot be is refused") {
  const auto with = [](const char* membership) {
    return refusal([&] {
      (void)fit(replaced(specimen("classes").text(), "g[class] * w", membership) + "\n[draws]\nz = 'normal'",
                survey(100));
    });
  };
  check_says(with("g[class] * x1"), {"x1", "membership", "person"});
  check_says(with("g[class] * z"), {"classes.membership", "a draw"});
  check_says(with("g[1] * w"), {"classes.membership", "differ by class"});
}

}  // namespace
}  // namespace logsum::testing
