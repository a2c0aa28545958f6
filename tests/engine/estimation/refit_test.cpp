// The bootstrap and cross-validation, against estimations that are made the long way.
#include "engine/estimation/refit.hpp"
#include "engine/estimation/clusters.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

const std::string two_slopes = "b_x = 0\nb_y = 0\n";
const std::string plain = "@ + b_x * x# + b_y * y#";

/// With a term that only one row, or one of each outcome, can tell about.
std::pair<Model, Columns> with_rare_term() {
  Columns data = survey(600);
  data["rare"].resize(600);
  for (const double choice : {1, 2}) {
    std::size_t row = 0;
    while (data["choice"][row] != choice || data["av2"][row] == 0) ++row;
    data["rare"][row] = 1;
  }
  return {parse_model(survey_model(two_slopes + "b_rare = 0", plain + " + b_rare * rare * (# == 2)")), data};
}

TEST_CASE("in every family a refit under weights is the estimation with those frequencies") {
  for (const Specimen& specimen : specimens()) {
    CAPTURE(specimen.name);
    const Columns data = specimen.data(1000);
    const Table table = table_of(data);
    const Options options{.starts = 1, .draws = 16};
    const Results right = estimate(specimen.truth("frequency = 'w'"), table, options);
    const auto check = [&](const Refitter& refitter, Results& /*results*/) {
      const Observations& observations = refitter.design().observations();
      const auto weights = [&](std::size_t /*number*/) {
        return kernels::tabulate(observations.count,
                                 [&](std::size_t each) { return data.at("w")[observations.first_row(each)]; });
      };
      const Refit refit = refitter.fit_each(1, weights, "fit", options).at(0);
      REQUIRE(refit.failure == "");
      for (Index k = 0; const Estimate& own : right.parameters) {
        if (own.std_err > 0) CHECK(std::abs(std::abs(refit.x[k]) - std::abs(own.value)) < 0.03 * own.std_err);
        ++k;
      }
    };
    CHECK(estimate_and_refit(specimen.truth(), table, options, check).converged);
  }
}

TEST_CASE("the bootstrap's errors are the robust ones, with clusters, weights or frequencies") {
  const Table table = table_of(repeated(survey(1000), "w"));
  for (const char* key : {"", "cluster = 'person'", "weight = 'w ^ 2'", "frequency = 'w'"}) {
    CAPTURE(key);
    const Model model = parse_model(survey_model(two_slopes, plain, "[derived]\ntwice = '2 * b_x'", key));
    const Results results = parse_results(to_json(estimate(model, table, {.bootstrap = 300})));
    CHECK(results.bootstrap.replicates == 300);
    CHECK(results.bootstrap.failed == 0);
    for (const Estimate& e : results.parameters) {
      CHECK(std::abs(e.bootstrap_std_err / e.robust_std_err - 1) < 0.15);
      CHECK(std::abs(e.bootstrap_low - e.low()) < 0.7 * e.robust_std_err);
      CHECK(std::abs(e.bootstrap_high - e.high()) < 0.7 * e.robust_std_err);
    }
    CHECK(results.derived[0].bootstrap_low == Approx(2 * named(results, "b_x").bootstrap_low));
  }
}

TEST_CASE("a deviation's interval has the sign that the results give it") {
  const Specimen& mixed = specimen("mixed ordered probit");
  const Model negative = parse_model(replaced(mixed.text(), "sd = 0.8", "sd = -0.8"));
  const Estimate sd = named(estimate(negative, table_of(mixed.data(600)), {.starts = 1, .bootstrap = 20}), "sd");
  CHECK(sd.bootstrap_low < sd.value);
  CHECK(sd.bootstrap_high > sd.value);
}

TEST_CASE("a fold's log likelihood is the prediction of its people by an estimation without them") {
  Columns data = survey(1500);
  const Model model = parse_model(survey_model(two_slopes, plain, "", "cluster = 'person'"));
  const Table table = table_of(data);
  const Validation validation = validate(model, table, 3);
  const Design design(model, compile(model), table);
  const Clusters clusters(design);
  double sum = 0;
  for (std::size_t fold = 0; fold < 3; ++fold) {
    const std::vector<double> shares = clusters.deal(std::array{1 / 3.0, 2 / 3.0, 1.0}, fold, 1);
    data["held"].clear();
    for (std::size_t row = 0; row < 1500; ++row) data["held"].push_back(shares[clusters.of(row)]);
    const Results others = fit(survey_model(two_slopes, plain, "", "keep = 'not held'"), data);
    const double right = predict(others, table_of(data), {.keep = "held"}).log_likelihood;
    CHECK(std::abs(validation.folds.at(fold).log_likelihood - right) < 0.01);
    CHECK(validation.folds[fold].clusters == 100);
    CHECK(validation.folds[fold].observations == 500);
    sum += right;
  }
  CHECK(std::abs(validation.log_likelihood - sum) < 0.02);
}

TEST_CASE("the copies of a row with a frequency go to different folds") {
  const Validation validation =
      validate(parse_model(survey_model(two_slopes, plain, "", "frequency = '1000'")), table_of(survey(60)), 4);
  for (const Validation::Fold& fold : validation.folds)
    CHECK(std::abs(static_cast<double>(fold.observations) - 15'000) < 400);
  CHECK(validation.log_likelihood < validation.results.log_likelihood);
  CHECK(validation.log_likelihood > validation.results.log_likelihood - 20);
}

TEST_CASE("a replicate or a fold that fails is counted and named") {
  const auto [model, data] = with_rare_term();
  const Results results = estimate(model, table_of(data), {.bootstrap = 100});
  // Each of the two rows is absent from a share 1 / e of the replicates.
  CHECK(std::abs(static_cast<double>(results.bootstrap.failed) - 60) < 15);
  check_says(results.notes.back(), {"replicates failed", "b_rare ran to infinity", "b_rare was not identified"});

  const Validation validation = validate(model, table_of(data));
  CHECK(validation.failed > 0);
  CHECK(std::isnan(validation.log_likelihood));
  check_says(to_text(validation), {"FAILED: b_rare", "no total"});
}

TEST_CASE("the bootstrap takes a deviation as positive in each replicate") {
  const std::string model =
      survey_model(two_slopes + "sd = 0.3", plain + " + sd * z * x#", "[draws]\nz = 'normal'", "panel = 'person'");
  const Estimate sd = named(fit(model, survey(500), {.draws = 16, .bootstrap = 40}), "sd");
  CHECK(sd.bootstrap_low >= 0);
  CHECK(sd.bootstrap_low < sd.std_err);
}

TEST_CASE("the bootstrap and validation give the same bits on any number of threads") {
  const Table table = table_of(survey(10'000));
  const Model model = parse_model(survey_model(two_slopes, plain, "", "cluster = 'person'"));
  const auto on = [&](std::size_t threads) {
    const Estimate b_x = named(estimate(model, table, {.bootstrap = 20, .threads = threads}), "b_x");
    return std::array{b_x.bootstrap_std_err, b_x.bootstrap_low,
                      validate(model, table, 5, {.threads = threads}).log_likelihood};
  };
  CHECK(on(1) == on(7));
}

TEST_CASE("an interrupted bootstrap keeps the estimates and the replicates so far") {
  std::atomic<bool> stop = false;
  int calls = 0;
  const auto on_status = [&](const std::string& /*status*/) { stop = ++calls > 1; };
  const Results results =
      fit(survey_model(), survey(500), {.bootstrap = 1000, .threads = 1, .interrupt = &stop, .on_status = on_status});
  CHECK(results.bootstrap.replicates < 1000);
  CHECK(named(results, "b_x").bootstrap_std_err > 0);
  check_says(results.notes.back(), {"interrupted"});
}

}  // namespace
}  // namespace logsum::testing
