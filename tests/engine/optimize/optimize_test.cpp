#include "engine/optimize/schedule.hpp"
#include "engine/optimize/wma_abs.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

TEST_CASE("WMA-ABS follows the paper") {
  optimize::WmaAbsRule rule({.window = 3, .threshold = 0.01, .count = 2, .factor = 3}, 100);
  CHECK(rule.next_size(10) == 100);
  CHECK(rule.next_size(7) == 100);
  CHECK(rule.improvement() == doctest::Approx((10 - 8.0) / 10));  // (2 * 7 + 10) / 3
  CHECK(rule.next_size(9) == 100);
  CHECK(rule.improvement() == doctest::Approx((8 - 8.5) / 8));  // A rise counts as too little, for the first time,
  CHECK(rule.next_size(6) == 100);                              // but a fall restarts the count.
  CHECK(rule.next_size(9) == 100);
  CHECK(rule.improvement() == doctest::Approx((43 / 6.0 - 8) / (43 / 6.0)));  // The 7 has left the window.
  CHECK(rule.next_size(9) == 300);
  CHECK(rule.next_size(9) == 300);
}

TEST_CASE("every method reaches the optimum under every growing schedule, within its bounds") {
  const Columns data = survey(1200);
  const std::string model = survey_model("b_x = 0\nb_y = { upper = 0.2 }");
  const Results best = fit(model, data, {.method = "newton", .batch = "full"});
  CHECK(named(best, "b_y").status == Estimate::Status::at_bound);
  for (const std::string& method : optimize::method_names()) {
    for (const char* batch : {"full", "wma-abs", "auto"}) {
      CAPTURE(method);
      CAPTURE(std::string(batch));
      const Results results = fit(model, data, {.method = method, .batch = batch});
      CHECK(named(results, "b_y").value == 0.2);
      check_same(best, results);
    }
  }
}

TEST_CASE("fixed batches come near the optimum, and never pass for it") {
  const Columns data = survey(1500);
  const Results best = fit(survey_model(), data);
  for (const std::string& method : optimize::method_names()) {
    CAPTURE(method);
    // The others follow each batch to its own optimum, and so need larger ones and stay further off.
    const bool averages = std::ranges::count(optimize::stochastic_gradient_names(), method) > 0;
    const Options options{
        .method = method, .batch = "fixed", .max_epochs = 30, .batches = {.size = averages ? 100 : 300}};
    const Results results = fit(survey_model(), data, options);
    const bool is_exact =
        results.converged && best.log_likelihood - results.log_likelihood < 1e-5;  // SAG and SAGA can be.
    CHECK((is_exact || (results.stop == "epoch limit" && std::isnan(results.parameters[0].std_err))));
    const double gap =
        (best.log_likelihood - results.log_likelihood) / (best.log_likelihood - best.null_log_likelihood);
    CHECK(gap < (averages ? 0.01 : 0.15));
  }
}

TEST_CASE("starts far from the optimum reach it") {
  const Columns data = survey(1000);
  const Results best = fit(survey_model(), data);
  for (const char* method : {"trust-region", "newton", "bfgs", "hybrid"}) {
    for (const char* starts : {"b_x = 50\nb_y = -80", "b_x = -1e4\nb_y = 1e4"}) {
      CAPTURE(std::string(method));
      CAPTURE(std::string(starts));
      check_same(best, fit(survey_model(starts), data, {.method = method}));
    }
  }
}

TEST_CASE("a start at which a nonlinear term is huge reaches the optimum") {
  const auto from = [](const char* shape) {
    return fit(survey_model(fmt::format("b_x = 0\nshape = {}", shape), "@ + b_x * boxcox(100 * x#, shape)"),
               survey(1000));
  };
  const Results far = from("5");
  CHECK(far.converged);
  CHECK(far.log_likelihood == doctest::Approx(from("1").log_likelihood).epsilon(1e-8));
}

TEST_CASE("a saddle is left") {
  const Columns data = survey(1000);
  const double best = fit(survey_model(), data).log_likelihood;
  for (const char* method : {"trust-region", "newton", "bfgs", "gd", "hybrid"}) {
    CAPTURE(std::string(method));
    const Results results =
        fit(survey_model("root = 0\nb_y = 0", "@ - root ^ 2 * x# + b_y * y#"), data, {.method = method});
    CHECK(results.converged);
    CHECK(results.log_likelihood == doctest::Approx(best).epsilon(1e-8));
  }
}

TEST_CASE("several starts find the better of two optima, and list both") {
  const std::string model = survey_model("t = { start = 1.9, lower = -2, upper = 2 }\nb_y = 0",
                                         "@ + ((t ^ 2 - 1) ^ 2 + 0.3 * t - 0.5) * x# + b_y * y#");
  const Results one = fit(model, survey(500), {.batch = "full", .starts = 1});
  for (const Options& options : {Options{.batch = "full", .starts = 8}, Options{.batch = "full"}}) {
    const Results many = fit(model, survey(500), options);
    CHECK(many.log_likelihood > one.log_likelihood + 1);
    REQUIRE(many.optima.size() >= 2);
    CHECK(many.optima[0].log_likelihood == doctest::Approx(many.log_likelihood));
    check_says(to_text(many), {fmt::format("from {} of {} starts", many.optima[0].starts, many.starts)});
  }
  CHECK(fit(survey_model(), survey(500)).starts == 1);
}

TEST_CASE("auto takes fewer passes than the full batch, with tiers alone and with sweeps") {
  const examples::Example london = examples::make("london");
  const Model model = parse_model(london.model);
  for (const std::size_t rows : {50'000, 220'000}) {
    const Study result = study(model, simulate_data(london, 0, rows),
                               {.methods = {"trust-region"}, .batches = {"full", "auto"}, .seeds = 2});
    CHECK(result.cells[1].converged == 2);
    CHECK(result.cells[1].log_likelihood.mean() ==
          doctest::Approx(result.cells[0].log_likelihood.mean()).epsilon(1e-10));
    CHECK(result.cells[1].passes.mean() < result.cells[0].passes.mean() / 1.5);
  }
}

TEST_CASE("an interrupted run keeps its values, and can be taken up again") {
  const Columns data = survey(1000);
  std::atomic<bool> stop = false;
  const auto results = std::make_shared<Results>(fit(
      survey_model(), data, {.batch = "full", .interrupt = &stop, .on_progress = [&](const optimize::Iteration& now) {
                               stop = now.number == 1;
                             }}));
  CHECK(!results->converged);
  CHECK(results->stop == "interrupted");
  CHECK(named(*results, "b_x").value < -0.3);
  check_same(fit(survey_model(), data), fit(survey_model(), data, {.start = results}));
}

TEST_CASE("a run ends where nothing is free to move, or a batch has no weight") {
  const Columns data = survey(4000);
  const std::string model =
      replaced(replaced(survey_model("b_x = START", "@ + b_x * x#", "[nests.n]\nlambda = '0.9'\nmembers = ['b', 'c']"),
                        "asc_b = 0", "asc_b = { start = 0, fixed = true }"),
               "asc_c = 0", "asc_c = { start = 0, fixed = true }");
  for (const char* start : {"{ start = -1, fixed = true }", "{ start = 0, lower = 0 }"}) {
    for (const char* method : {"trust-region", "newton", "bfgs", "gd", "adam"}) {
      for (const char* batch : {"auto", "wma-abs", "full"}) {
        CAPTURE(fmt::format("{} {} {}", start, method, batch));
        CHECK(fit(replaced(model, "START", start), data, {.method = method, .batch = batch}).converged);
      }
    }
  }
  const Options single_rows{.batch = "fixed", .max_epochs = 0.05, .batches = {.size = 1}};
  CHECK(!fit(survey_model("b = 0", "@ + b * x#", "", "frequency = 'dummy'"), data, single_rows).converged);
}

}  // namespace
}  // namespace logsum::testing
