// Every family works wherever the logit does.
#include "engine/optimize/step_rule.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

const Options few_draws{.starts = 1, .draws = 16};

void for_each_specimen(const std::function<void(const Specimen&)>& check) {
  for (const Specimen& specimen : specimens()) {
    CAPTURE(specimen.name);
    check(specimen);
  }
}

TEST_CASE("every family gives back its true values from zeros, on several seeds") {
  for_each_specimen([](const Specimen& specimen) {
    for (std::uint64_t seed = 1; seed <= (specimen.is_mixed() ? 1 : 3); ++seed) {
      const Table table = table_of(specimen.data(specimen.is_mixed() ? 2000 : 4000, seed));
      check_recovers(estimate(specimen.blank(), table, {.seed = seed}), specimen.truth());
    }
  });
}

TEST_CASE("every family gives the same bits on any number of threads") {
  for_each_specimen([](const Specimen& specimen) {
    const Table table = table_of(specimen.data(specimen.is_mixed() ? 500 : 12'000));
    check_same_bits_on_any_threads(specimen.blank("cluster = 'person'"), table, {.starts = 2});
  });
}

TEST_CASE("every family reaches its optimum by every kind of method and schedule") {
  for_each_specimen([](const Specimen& specimen) {
    const Table table = table_of(specimen.data(800));
    // So few draws have optima of their own, such as one for each sign of a deviation.
    const Model start = specimen.is_mixed() ? specimen.truth() : specimen.blank();
    const Results best = estimate(start, table, {.batch = "full", .starts = 1, .draws = 16});
    for (const char* method : {"trust-region", "newton", "bfgs", "hybrid", "adam"}) {
      for (const char* batch : {"auto", "wma-abs"}) {
        CAPTURE(fmt::format("{} {}", method, batch));
        check_same(best, estimate(start, table, {.method = method, .batch = batch, .starts = 1, .draws = 16}));
      }
    }
  });
}

TEST_CASE("in every family the order of rows and the scale of weights do not matter, and a frequency is so many rows") {
  for_each_specimen([](const Specimen& specimen) {
    const Columns data = specimen.data(800);
    const auto with = [&](std::string_view keys, const Columns& columns) {
      return estimate(specimen.truth(keys), table_of(columns), few_draws);
    };
    check_same(with("weight = 'w'", data), with("weight = '1000 * w'", shuffled(data)));
    if (specimen.is_mixed() || specimen.is_long) return;
    for (const std::string keys : {"", "cluster = 'person'"})
      check_same(with(keys, repeated(data, "w")), with(keys + "\nfrequency = 'w'", data));
  });
}

TEST_CASE("in every family, saved results predict the estimation's fit, and are written as text and as a page") {
  for_each_specimen([](const Specimen& specimen) {
    const Table table = table_of(specimen.data(600));
    const std::string file = to_json(estimate(specimen.truth("weight = 'w'"), table, few_draws));
    const Results results = parse_results(file);
    CHECK(to_json(results) == file);
    const Prediction prediction = predict(results, table, {.wants_rows = true});
    CHECK(prediction.log_likelihood == Approx(results.log_likelihood).epsilon(1e-10));
    for (const std::string& report : {to_text(results), to_html(results), to_text(prediction)}) {
      CHECK(report.find("nan") == std::string::npos);
      for (const PredictedPart& outcome : prediction.outcomes) check_says(report, {outcome.name});
    }
  });
}

TEST_CASE("in every family a model that is written back is the same model") {
  for_each_specimen([](const Specimen& specimen) {
    const std::string written = to_toml(specimen.blank());
    CHECK(to_toml(parse_model(written)) == written);
    const Table table = table_of(specimen.data(400));
    const auto fit_of = [&](const Model& model) { return estimate(model, table, few_draws).log_likelihood; };
    CHECK(fit_of(parse_model(written)) == fit_of(specimen.blank()));
  });
}

TEST_CASE("in every family a restriction is tested by the likelihood ratio") {
  for_each_specimen([](const Specimen& specimen) {
    const Table table = table_of(specimen.data(600));
    const std::string fixed = replaced(specimen.text(), "b_x = -1\n", "b_x = { start = -0.1, fixed = true }\n");
    const Results small = estimate(parse_model(fixed), table, few_draws);
    const Results large = estimate(specimen.truth(), table, few_draws);
    const Comparison::Test test = compare({small, large}, {"small", "large"}).tests.at(0);
    CHECK(test.degrees_of_freedom == 1);
    CHECK(test.statistic == Approx(2 * (large.log_likelihood - small.log_likelihood)));
    CHECK(test.p < 0.01);
  });
}

TEST_CASE("in every family a redundant parameter is named") {
  for_each_specimen([](const Specimen& specimen) {
    Specimen twin = specimen;
    twin.parameters += "\nb_twin = 0\n";
    twin.parts = replaced(twin.parts, "b_x", "(b_x + b_twin)");
    const Results results = estimate(twin.truth(), table_of(specimen.data(600)), few_draws);
    REQUIRE(!results.converged);
    check_says(results.problems.at(0), {"b_x and b_twin"});
    CHECK(named(results, "b_y").std_err > 0);
  });
}

}  // namespace
}  // namespace logsum::testing
