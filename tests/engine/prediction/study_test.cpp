// Segments, surplus, totals, effects, given choices and coefficients, and calibration.
#include <algorithm>

#include "apps/examples/example.hpp"
#include "tests/region.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

const Options few_draws{.starts = 1, .draws = 16};
const std::string slopes = "b_x = -1\nb_y = 0.5\n";
const std::string nest = "[nests.n]\nlambda = 'l'\nmembers = ['b', 'c']\n";

/// Models of `survey` in which x is money.
std::vector<std::string> models_with_money() {
  return {survey_model("b_x = { start = [-0.5, -2] }\nb_y = 0.5", "@ + b_x[dummy] * x# + b_y * y#", "", "weight = 'w'"),
          survey_model(slopes + "l = 0.6", "@ + b_x * x# / w + b_y * y#", nest),
          survey_model("b_x = 0\nb_y = 0.5\nsd = 0.6", "@ - exp(b_x + sd * z) * x# + b_y * y#", "[draws]\nz = 'normal'",
                       "panel = 'person'"),
          survey_model("b_x = { start = [-0.5, -3] }\nb_y = 0.5\ng = { start = [0, -0.4], base = 1 }",
                       "@ + b_x[class] * x# + b_y * y#", "[classes]\ncount = 2\nmembership = 'g[class] * w'",
                       "panel = 'person'")};
}

std::vector<const PredictedPart*> parts_of(const Prediction& prediction) {
  std::vector<const PredictedPart*> parts{&prediction};
  for (const PredictedPart& outcome : prediction.outcomes) parts.push_back(&outcome);
  std::erase_if(parts, [](const PredictedPart* part) { return part->outcome.shares.empty(); });
  return parts;
}

TEST_CASE("in every family segments add up to the whole, `where` gives a segment, and effects match scenarios") {
  for (const Specimen& specimen : specimens()) {
    CAPTURE(specimen.name);
    if (specimen.name == "custom") continue;
    const Table table = table_of(specimen.data(300));
    const Model model = specimen.truth("weight = 'w'");
    const std::string column = specimen.is_long ? "y" : "y1";
    const auto ask = [&](const Question& question) { return predict(model, table, question, few_draws); };
    const Prediction whole = ask({.by = "w", .effects = {column}});
    const Prediction narrow = ask({.where = "w == 2"});
    const Prediction moved = ask({.set = {fmt::format("{0} = {0} + 1e-6", column)}});
    for (std::size_t index = 0; const PredictedPart* part : parts_of(whole)) {
      const std::size_t last = part->outcome.shares.size() - 1;
      double predicted = 0;
      double observed = 0;
      for (const PredictedPart& segment : part->segments) {
        predicted += segment.total_weight * segment.outcome.shares[last].value;
        observed += segment.observed.at(last);
      }
      CHECK(predicted == Approx(part->total_weight * part->outcome.shares[last].value));
      CHECK(observed == Approx(part->observed[last]));
      // Draws within a person go by the position of the row.
      if (specimen.name != "draws within a person")
        CHECK(parts_of(narrow)[index]->outcome.shares[last].value ==
              Approx(part->segments.at(1).outcome.shares[last].value));
      CHECK(part->effects.at(0).shares[last].value ==
            Approx(1e6 * parts_of(moved)[index++]->change.value().shares[last].value).epsilon(1e-4));
    }
  }
}

TEST_CASE("a dummy's effect goes from 0 to 1") {
  const Table table = table_of(survey(200));
  const Model model = parse_model(models_with_money()[0]);
  const auto share = [&](const char* setting) {
    return predict(model, table, {.set = {setting}}).outcome.shares[0].value;
  };
  CHECK(predict(model, table, {.effects = {"dummy"}}).effects.at(0).shares[0].value ==
        Approx(share("dummy = 1") - share("dummy = 0")));
}

TEST_CASE("surplus is the integral of demand over the change in price") {
  const Table table = table_of(survey(200));
  for (const std::string& text : models_with_money()) {
    CAPTURE(text);
    const auto raised = [&](double rise) {
      return predict(parse_model(text), table, {.set = {fmt::format("x2 = x2 + {}", rise)}, .surplus = "x2"});
    };
    double integral = 0;
    for (int node = 0; node <= 16; ++node)  // Simpson's rule.
      integral += (node % 16 == 0 ? 1 : node % 2 == 1 ? 4 : 2) * raised(node / 16.0).outcome.shares[1].value / 48;
    CHECK(raised(1).surplus.value().value == Approx(-integral).epsilon(1e-5));
  }
}

TEST_CASE("there is no surplus where the marginal utility of money is not positive, or not one number") {
  const Table table = table_of(survey(100));
  const auto reason = [&](const std::string& parameters, const std::string& utility, const std::string& rest = "") {
    const Prediction prediction =
        predict(parse_model(survey_model(parameters, utility, rest)), table, {.set = {"x2 = x2 + 1"}, .surplus = "x2"});
    CHECK(std::isnan(prediction.surplus.value().value));
    return prediction.notes.at(0);
  };
  check_says(reason("b = -1\nsd = 0.1", "@ + (b + sd * z) * x#", "[draws]\nz = 'normal'"), {"under some draws"});
  check_says(reason("b = { start = [-1, 0.1] }", "@ + b[dummy] * x#"), {"wrong sign", "such rows"});
  check_says(reason("b = -1", "@ + b * log(x#)"), {"not linear"});
  check_says(refusal([&] { predict(parse_model(survey_model()), table, {.surplus = "x2"}); }), {"--set"});
}

const Question everything{
    .set = {"x2 = x2 * 1.3"}, .elasticities = {"x2"}, .by = "dummy", .surplus = "x2", .total = "x2", .effects = {"y1"}};

std::vector<Estimate> figures_of(const Prediction& p) {
  const PredictedPart& segment = p.segments.at(1);
  return {p.outcome.shares[1],
          p.surplus.value(),
          p.change.value().totals[1],
          segment.surplus.value(),
          segment.elasticities[0].shares[0],
          p.effects[0].shares[2]};
}

TEST_CASE("the errors of surplus, totals and effects are the delta method's") {
  for (const std::string& text : models_with_money()) {
    CAPTURE(text);
    const Table table = simulate(parse_model(text), table_of(survey(1500)));
    const Results results = estimate(parse_model(text), table, few_draws);
    REQUIRE(results.converged);
    const std::vector<Estimate> centre = figures_of(predict(results, table, everything));
    const auto size = std::ssize(results.parameters);
    Eigen::MatrixXd gradients(size, centre.size());
    for (int k = 0; k < size; ++k) {
      Results shifted = results;
      shifted.parameters[k].value += 1e-6;
      for (int figure = 0; const Estimate& own : figures_of(predict(shifted, table, everything))) {
        gradients(k, figure) = 1e6 * (own.value - centre[figure].value);
        ++figure;
      }
    }
    const Eigen::MatrixXd covariance =
        Eigen::MatrixXd::NullaryExpr(size, size, [&](auto i, auto j) { return results.robust_covariance[i][j]; });
    for (int figure = 0; figure < gradients.cols(); ++figure)
      CHECK(centre[figure].robust_std_err / std::sqrt(gradients.col(figure).dot(covariance * gradients.col(figure))) ==
            Approx(1).epsilon(1e-3));
  }
}

TEST_CASE("those errors agree with a bootstrap") {
  constexpr std::size_t rows = 1500;
  constexpr int replicates = 120;
  const std::string text =
      survey_model("b_x = 0\nb_y = 0", "@ + b_x[dummy] * x# + b_y * y#", "", "frequency = 'times'");
  Columns data = survey(rows);
  data["times"].assign(rows, 1);
  const Table table = table_of(data);
  const std::vector<Estimate> centre = figures_of(predict(fit(text, data), table, everything));
  std::vector<double> variances(centre.size());
  for (int replicate = 0; replicate < replicates; ++replicate) {
    data["times"].assign(rows, 0);
    for (std::size_t draw = 0; draw < rows; ++draw) ++data["times"][mix(replicate, draw) % rows];
    const std::vector<Estimate> own = figures_of(predict(fit(text, data), table, everything));
    for (std::size_t figure = 0; figure < own.size(); ++figure)
      variances[figure] += std::pow(own[figure].value - centre[figure].value, 2) / replicates;
  }
  for (std::size_t figure = 0; figure < centre.size(); ++figure)
    CHECK(std::sqrt(variances[figure]) / centre[figure].robust_std_err == Approx(1).epsilon(0.1));
}

TEST_CASE("totals use the weights as they are given, and rows have the base beside the scenario") {
  const Columns data = survey(100);
  const Prediction prediction = predict(parse_model(models_with_money()[0]), table_of(data),
                                        {.set = {"x2 = 2 * x2"}, .wants_rows = true, .total = "x2"});
  const Columns rows = columns_of(prediction.rows.value());
  double revenue = 0;
  double before = 0;
  for (std::size_t row = 0; row < 100; ++row) {
    revenue += data.at("w")[row] * rows.at("p_b")[row] * 2 * data.at("x2")[row];
    before += data.at("w")[row] * rows.at("base_p_b")[row] * data.at("x2")[row];
  }
  CHECK(prediction.outcome.totals[1].value == Approx(revenue));
  CHECK(prediction.base.value().totals[1].value == Approx(before));
}

TEST_CASE("an outside alternative has a total of what its person has, and none of what the rows have") {
  const Table table = table_of(specimen("outside").data(100));
  const auto outside = [&](const char* total) {
    const std::vector<Estimate> totals = predict(specimen("outside").truth(), table, {.total = total}).outcome.totals;
    return std::ranges::find(totals, "none", &Estimate::name)->value;
  };
  CHECK(outside("x") == 0);
  CHECK(outside("w") > outside("1"));
}

TEST_CASE("given earlier choices, a person's next is the ratio of two likelihoods, and is predicted better") {
  for (const char* name : {"classes", "mixed classes", "latent attitude"}) {
    CAPTURE(name);
    const Model model = specimen(name).truth();
    Columns data = specimen(name).data(1500);
    for (std::size_t row = 0; row < 1500; ++row) data["is_early"].push_back(row % 5 < 4 ? 1 : 0);
    const Table all = table_of(data);
    const Table early = table_of(repeated(data, "is_early"));
    const auto fit_of_last = [&](const Table* given) {
      const Columns rows =
          columns_of(predict(model, all, {.wants_rows = true, .where = "not is_early", .given = given}).rows.value());
      double sum = 0;
      for (std::size_t row = 0; row < 300; ++row)
        sum += std::log(rows.at(fmt::format("p_m{}", data["choice"][5 * row + 4]))[row]);
      return sum;
    };
    CHECK(fit_of_last(&early) ==
          Approx(predict(model, all).log_likelihood - predict(model, early).log_likelihood).epsilon(5e-4));
    CHECK(fit_of_last(&early) > fit_of_last(nullptr));
    if (model.outcomes.empty())
      CHECK(predict(model, all, {.where = "not is_early", .given = &early}).log_likelihood ==
            Approx(fit_of_last(&early)));
  }
}

TEST_CASE("a given coefficient replaces the estimate in the base and the scenario, without intervals") {
  const Table table = table_of(survey(300));
  const std::string text = survey_model("b_x = 0\nb_y = 0", "@ + b_x[dummy] * x# + b_y * y#");
  Results results = estimate(parse_model(text), table);
  const Prediction given = predict(results, table, {.set = {"b_x[1] = -3", "x1 = 2"}});
  std::ranges::find(results.parameters, "b_x[1]", &Estimate::name)->value = -3;
  CHECK(given.base.value().shares[0].value == Approx(predict(results, table).outcome.shares[0].value));
  CHECK(std::isnan(given.outcome.shares[0].robust_std_err));
  CHECK(predict(parse_model(text), table, {.set = {"b_x[1] = -3"}}).log_likelihood ==
        Approx(predict(parse_model(replaced(text, "b_x = 0", "b_x = { start = [0, -3] }")), table).log_likelihood));
  check_says(refusal([&] { predict(results, table, {.set = {"b_x[2] = 1"}}); }), {"not a parameter"});
}

TEST_CASE("calibrated results meet their targets, and show no fit") {
  for (const std::string& text : models_with_money()) {
    const Table table = simulate(parse_model(text), table_of(survey(1500)));
    const Results estimated = estimate(parse_model(text), table, few_draws);
    const Results results =
        parse_results(to_json(calibrate(estimated, table, {{{"b", 0.45}, {"c", 0.02}}, {"asc_b", "asc_c"}})));
    const Prediction prediction = predict(results, table);
    CHECK(std::abs(prediction.outcome.shares[1].value - 0.45) + std::abs(prediction.outcome.shares[2].value - 0.02) <
          1e-9);
    CHECK(std::isnan(prediction.outcome.shares[1].robust_std_err));
    CHECK(std::isnan(results.log_likelihood));
    CHECK(std::isnan(named(results, "b_y").std_err));
    CHECK(named(results, "b_y").value == named(estimated, "b_y").value);
    check_says(to_text(results), {"CALIBRATED"});
    check_says(compare({estimated, results}, {"a", "b"}).tests[0].withheld, {"calibrated"});
  }
  const Table table = table_of(survey(300));
  const auto refused = [&, results = estimate(parse_model(survey_model()), table)](const Targets& targets) {
    return refusal([&] { calibrate(results, table, targets); });
  };
  check_says(refused({{{"b", 0.99}}, {"asc_b"}}), {"cannot be met", "'b'", "available"});
  check_says(refused({{{"b", 0.6}, {"c", 0.5}}, {"asc_b", "asc_c"}}), {"add up to 1.1"});
  check_says(refused({{{"b", 0.3}, {"c", 0.2}}, {"asc_b"}}), {"2 independent targets"});
  check_says(refused({{{"b", 0}}, {"asc_b"}}), {"above 0"});
}

TEST_CASE("hundreds of constants are calibrated to counts, also within nests") {
  const Region region(300, 400);
  const Table table = region.tables();
  for (const char* lambda : {"", "0.4"}) {
    const Region::Model model{"b = 0\nasc = { start = 0, fixed = true }",
                              "b * skims.time + asc[alternative]",
                              "zones.shops > 0",
                              "",
                              "",
                              lambda};
    Targets targets{{}, {"asc"}};
    for (std::size_t zone = 0; zone < 300; ++zone)
      targets.shares.emplace_back(fmt::format("{}", region.zones.at("zone")[zone]),
                                  std::pow(region.zones.at("shops")[zone], 3));
    const Results results = calibrate(estimate(parse_model(Region::with_tables(model)), table), table, targets);
    const std::vector<Estimate> shares = predict(results, table).outcome.shares;
    for (const Results::Target& target : results.calibration)
      CHECK(std::ranges::find(shares, target.alternative, &Estimate::name)->value / target.share ==
            Approx(1).epsilon(1e-9));
    CHECK(results.calibration.size() == 257);
  }
}

TEST_CASE("a scale's t is against 1, and that of a coefficient in money space is not") {
  const Columns data = survey(800);
  const auto against = [&](const std::string& parameters, const std::string& utility, const char* name) {
    return named(fit(survey_model(parameters, utility), data), name).tested_against;
  };
  CHECK(against(slopes + "mu = 1", "if(dummy, mu, 1) * (@ + b_x * x# + b_y * y#)", "mu") == 1);
  CHECK(against(slopes + "mu = { start = 1, base = 0 }", "(@ + b_x * x# + b_y * y#) / mu[dummy]", "mu[1]") == 1);
  CHECK(against(slopes + "mu = 0", "exp(mu * dummy) * (@ + b_x * x# + b_y * y#)", "mu") == 0);
  CHECK(against(slopes, "b_x * (@ + x# + b_y * y#)", "b_x") == 0);
  CHECK(against(slopes, "b_x[dummy] * (@ + x# + b_y * y#)", "b_x[1]") == 0);
  CHECK(against(slopes + "mu = 1", "-(if(dummy, mu, 1) * (@ + b_x * x# + b_y * y#))", "mu") == 1);
  CHECK(against(slopes + "mu = 1", "if(dummy, mu * (@ + b_x * x# + b_y * y#), @ + b_x * x# + b_y * y#)", "mu") == 1);
}

TEST_CASE("a parameter is tested against 1 if that makes a nest's lambda or an ordered scale 1") {
  const auto against = [&](const std::string& parameters, const std::string& rest, const char* name) {
    const std::string model = survey_model(slopes + parameters, "@ + b_x * x# + b_y * y#", rest);
    return named(fit(model, survey(400), {.max_epochs = 0, .starts = 1}), name).tested_against;
  };
  CHECK(against("mu = 1", replaced(nest, "'l'", "'1 / mu'"), "mu") == 1);
  CHECK(against("l = 0.9", replaced(nest, "'l'", "'l[class]'") + "[classes]\ncount = 2", "l[2]") == 1);
  CHECK(against("l = 0", replaced(nest, "'l'", "'logistic(l)'"), "l") == 0);
  const std::string rating = "[outcomes.rating]\nfamily = 'ordered-logit'\nobserved = 'w'\nindex = 'b_x * x1'\n";
  CHECK(against("s = 1", rating + "scale = 'if(dummy, s, 1)'", "s") == 1);
  CHECK(against("s = 0", rating + "scale = 'exp(s * dummy)'", "s") == 0);
}

TEST_CASE("a scenario that moves people between classes has no surplus, since their utilities have no common level") {
  const Model model = parse_model(models_with_money().back());
  const Prediction moved = predict(model, table_of(survey(200)), {.set = {"w = 2 * w"}, .surplus = "x1"});
  CHECK(std::isnan(moved.surplus.value().value));
  check_says(moved.notes.back(), {"no consumer surplus", "between classes"});
}

TEST_CASE("the effect of one alternative's dummy leaves the others as the scenario sets them") {
  const Model model = parse_model(
      "[data]\nsituation = 'trip'\nalternative = 'mode'\nchoice = 'chosen'\n[parameters]\nb = "
      "1\n[every_alternative]\nutility = 'b * seat'");
  const Table table = table_of({{"trip", {1, 1, 2, 2}}, {"mode", {1, 2, 1, 2}}, {"seat", {0, 0, 0, 0}}});
  const Prediction seated = predict(model, table, {.set = {"seat = 3"}, .effects = {"seat@1"}});
  CHECK(seated.effects.at(0).shares.at(0).value == Approx(1 / (1 + std::exp(2)) - 1 / (1 + std::exp(3))));
}

TEST_CASE("a loading is no scale, though it multiplies an indicator's whole index") {
  const examples::Example hybrid = examples::make("hybrid");
  const Table table = examples::simulate_data(hybrid, 0, 400, {});
  const std::string by_group = replaced(hybrid.model, "loading_car_1 *", "loading_car_1[has_car] *");
  for (const std::string& model : {hybrid.model, by_group}) {
    for (const Estimate& each : estimate(parse_model(model), table, {.max_epochs = 0, .starts = 1}).parameters)
      CHECK_MESSAGE(each.tested_against == 0, each.name);
  }
}

}  // namespace
}  // namespace logsum::testing
