// Alternatives from a table give what the same long data gives.
#include "engine/estimation/problem.hpp"

#include <algorithm>
#include <numeric>
#include "tests/region.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

const std::string size_term = "b * skims.time + s * log(zones.shops + exp(g[rich]) * zones.offices)";
const std::string size_parameters = "b = -0.8\ns = 0.7\ng = { start = [-1, -2] }\n";
const std::string has_shops = "zones.shops > 0";

const std::vector<Region::Model> models{
    {"b = -0.8\nc = 0.1", "b * log(skims.time) + c * zones.shops * income", "1", "weight = 'w'\ncluster = 'person'"},
    {size_parameters, size_term},
    {"b = -0.8\np = 0.6", "b * boxcox(skims.time, p) + log(zones.shops)",
     has_shops + " and (skims.time < 3.9 or to == alternative)"},
    {"b = -0.8\nasc = { start = 0.1, base = 10 }", "b * skims.time + asc[alternative]", has_shops},
    {"b = -0.8\nc = 0.1\nd = 0.2",
     "b[day] * skims.time + c[alternative] * income + d[bands(skims.time, 1, 2)] * zones.shops"},
    {size_parameters + "l = 0.6", size_term, has_shops, "weight = 'w'", "", "l"},
    {"b = -0.8\nl = { start = [0.5, 0.7, 0.9] }\nasc = { start = 0.1, base = 10 }", "b * skims.time + asc[alternative]",
     "1", "", "", "l[#]"},
    {"b = -0.8\nsd = 0.4\nl = 0.7\nasc = { start = 0.1, base = 10 }", "(b + sd * z) * skims.time + asc[alternative]",
     has_shops, "panel = 'person'", "[draws]\nz = 'normal'\n[simulation]\ndraws = 8", "l"},
    {"b = { start = [-0.3, -1.2] }\ns = 0.7\nm = { start = [0, 0.4], base = 1 }",
     "b[class] * skims.time + s * log(zones.offices + s)", "1", "panel = 'person'",
     "[classes]\ncount = 2\nmembership = 'm[class] * rich'"},
};

void check_same_derivatives(const Region& region, const Region::Model& model, bool is_named) {
  CAPTURE(model.utility);
  const Table long_table = region.long_table();
  const Problem plain(parse_model(region.with_long_data(model, is_named)), long_table, {});
  const optimize::Evaluation expected = plain.likelihood->whole()->evaluate(plain.start, Order::hessian);
  const Table tables = region.tables();
  for_each_simd_target([&] {
    const Problem zones(parse_model(Region::with_tables(model)), tables, {});
    const optimize::Evaluation found = zones.likelihood->whole()->evaluate(zones.start, Order::hessian);
    CHECK(found.loss == Approx(expected.loss).epsilon(1e-11));
    CHECK(found.gradient.isApprox(expected.gradient, 1e-9));
    CHECK(found.hessian.isApprox(expected.hessian, 1e-9));
    CHECK(zones.likelihood->score_products({{}, zones.start}, true)
              .isApprox(plain.likelihood->score_products({{}, plain.start}, true), 1e-9));
  });
}

TEST_CASE("zones give the derivatives of named alternatives in long data, on every instruction set") {
  const Region region(23, 90);
  for (const Region::Model& model : models) check_same_derivatives(region, model, true);
  const Region large(1030, 30);  // Each set is then a block of its own.
  for (const Region::Model& model : std::span(models).first(3)) check_same_derivatives(large, model, false);
}

/// Results at the model's starting values, with a made-up covariance.
Results at_starts(const std::string& text, const Table& table) {
  Results results = estimate(parse_model(text), table, {.max_epochs = 0, .starts = 1});
  const Problem problem(parse_model(text), table, {});
  results.converged = true;
  results.covariance.assign(results.parameters.size(), std::vector<double>(results.parameters.size(), 0.001));
  for (std::size_t k = 0; k < results.parameters.size(); ++k) {
    results.parameters[k].value = problem.design.parameters()[k].start;
    results.covariance[k][k] = 0.01;
  }
  results.robust_covariance = results.covariance;
  results.classes.clear();
  return results;
}

void check_same_by_name(const std::vector<Estimate>& found, const std::vector<Estimate>& expected) {
  REQUIRE(found.size() == expected.size());
  for (const Estimate& right : expected) {
    const Estimate& own = *std::ranges::find(found, right.name, &Estimate::name);
    if (std::isnan(right.value)) continue;
    CHECK(own.value == Approx(right.value).epsilon(1e-8));
    CHECK(own.robust_std_err == Approx(right.robust_std_err).epsilon(1e-5));
  }
}

TEST_CASE("zones, unlabelled and named alternatives predict the same, with the same errors") {
  const Region region(23, 60);
  const Table tables = region.tables();
  const Table long_table = region.long_table();
  const Question question{.set = {"skims.time = skims.time * if(zones.district == 1, 0.9, 1)"},
                          .elasticities = {"skims.time@50"},
                          .by = "rich",
                          .total = "skims.time * income"};
  for (const Region::Model& model : models) {
    CAPTURE(model.utility);
    const auto predicted = [&](const std::string& text, const Table& table) {
      return predict(at_starts(text, table), table, question);
    };
    if (model.utility.find("bands") != std::string::npos) continue;
    const Prediction expected = predicted(region.with_long_data(model, true), long_table);
    std::vector<Prediction> others{predicted(Region::with_tables(model), tables)};
    if (model.lambda.empty()) others.push_back(predicted(region.with_long_data(model, false), long_table));
    for (const Prediction& found : others) {
      check_same_by_name(found.outcome.shares, expected.outcome.shares);
      check_same_by_name({found.change.value().logsum}, {expected.change.value().logsum});
      check_same_by_name(found.elasticities[0].shares, expected.elasticities[0].shares);
      check_same_by_name(found.segments.at(1).outcome.totals, expected.segments.at(1).outcome.totals);
    }
  }
}

TEST_CASE("simulated destinations give back their true values: on all zones, on a sample, nested, and on any threads") {
  examples::Example example = examples::make_destination(120);
  const Table table = simulate_data(example, 0, 6000);
  check_recovers(estimate(parse_model(example.model), table), true_model(example));
  check_same_bits_on_any_threads(parse_model(example.model), table);
  const Model sampled = parse_model(replaced(example.model, "[data]", "[data]\nsample = 15"));
  const Results results = estimate(sampled, table);
  check_recovers(results, true_model(example));
  CHECK(results.null_log_likelihood == Approx(-6000 * std::log(15)));
  CHECK(estimate(sampled, table, {.seed = 2}).fingerprint != results.fingerprint);
  CHECK(predict(results, table).outcome.shares.size() == 120);

  example.model = replaced(example.model, "other_jobs = 0\n", "other_jobs = 0\nlambda = 1\n") +
                  "[nests.district]\nby = 'zones.district'\nlambda = 'lambda'";
  example.truth.push_back(0.6);
  check_recovers(estimate(parse_model(example.model), simulate_data(example, 0, 6000)), true_model(example));
}

TEST_CASE("a trip table adds up to each origin's trips, and to each zone's share") {
  const Region region(23, 200);
  const Table tables = region.tables();
  const Prediction prediction = predict(parse_model(Region::with_tables(models[5])), tables, {.wants_trips = true});
  const Table& trips = prediction.trips.value();
  REQUIRE(trips.axes()->origins == region.zones.at("zone"));
  const Eigen::Map<const Matrix> by_destination(trips.require("trips").cells, 23, 23);
  const std::vector<double>& weights = region.trips.at("w");
  for (const Estimate& share : prediction.outcome.shares)
    CHECK(by_destination.row(std::stoi(share.name) / 10 - 1).sum() ==
          Approx(share.value * std::reduce(weights.begin(), weights.end())));
  const Columns origins = columns_of(prediction.origins.value());
  for (std::size_t row = 0; row < origins.at("origin").size(); ++row)
    CHECK(by_destination.col(static_cast<int>(origins.at("origin")[row]) / 10 - 1).sum() ==
          Approx(origins.at("trips")[row]));

  const ScratchFile file("");
  write_omx(trips, file.path());
  const Table read = read_omx(file.path(), {{"TRIPS"}});
  CHECK(read.axes()->destinations == trips.axes()->destinations);
  CHECK(columns_of(read) == columns_of(trips));
  check_says(refusal([&] { read_omx(file.path(), {}, "taz"); }), {"no lookup 'taz'", "zone"});
  check_says(refusal([] { read_omx(ScratchFile("a,b\n1,2\n").path(), {}); }), {"not an OMX file"});
}

TEST_CASE("a scenario that moves the origins cannot change the skims too, or make a trip table") {
  const Table tables = Region(23, 30).tables();
  const Model model = parse_model(Region::with_tables({"b = -1", "b * skims.time"}));
  check_says(refusal([&] {
               predict(model, tables, {.set = {"home = 10", "skims.time = 0.9 * skims.time"}});
             }),
             {"both 'skims.time' and 'home'"});
  check_says(refusal([&] { predict(model, tables, {.set = {"home = 10"}, .wants_trips = true}); }),
             {"cannot set 'home'"});
}

TEST_CASE("neither the order of a table's rows nor rows that nothing uses matter") {
  Region region(23, 150);
  const std::string model =
      Region::with_tables({"b = 0\nl = 1", "b * skims.time + log(zones.shops)", has_shops, "", "", "l"});
  const Results expected = estimate(parse_model(model), region.tables());
  for (std::size_t row = 0; row < region.skims["time"].size(); ++row) {
    if (region.zones["shops"][row % 23] == 0) region.skims["origin"][row] += 1000 + static_cast<double>(row);
  }
  region.skims = shuffled(region.skims);
  region.zones = shuffled(region.zones);
  check_same(estimate(parse_model(model), region.tables()), expected);
}

TEST_CASE("what is wrong with a table or with zones is named") {
  const auto refused = [](
                           const Region::Model& model, const std::function<void(Region&)>& spoil = [](Region&) {}) {
    Region region(23, 30);
    spoil(region);
    return refusal([&] { estimate(parse_model(Region::with_tables(model)), region.tables()); });
  };
  const Region::Model plain{"b = 0", "b * skims.time"};
  check_says(refused(plain, [](Region& r) { r.zones["zone"][4] = 20; }), {"row 5", "zone = 20 is repeated", "row 2"});
  check_says(refused(plain, [](Region& r) { r.zones["zone"][4] = NAN; }), {"row 5", "'zone' is missing"});
  check_says(refused(plain, [](Region& r) { r.trips["home"][7] = 77; }),
             {"row 8", "no row with origin = 77 and destination = 10"});
  check_says(refused(plain, [](Region& r) { r.trips["to"][2] = 15; }), {"row 3", "to = 15"});
  check_says(refused({"b = 0", "b * log(zones.shops)"}), {"'40'", "available = \"zones.shops > 0\""});
  check_says(refused({"b = 0", "b * skims.time", "alternative != to or person != 3"}),
             {"row 10", "unavailable", "3 such rows"});
  check_says(refused({"b = 0", "b * skims.tyme"}), {"'tyme'", "Did you mean 'time'"});
  check_says(refused({"b = 0", "b * skims.time", "1", "keep = 'zones.shops > 0'"}),
             {"differs by alternative", "available"});
  check_says(refused({"b = 0\nl = 1", "b * skims.time", "1", "sample = 5", "", "l"}), {"data.sample", "nests"});
  check_says(refused({"b = 0", "(b + z) * skims.time", "1", "sample = 5", "[draws]\nz = 'normal'"}),
             {"data.sample", "draws"});
}

TEST_CASE(
    "in wide data, a table's keys may be texts, other tables' columns, the alternative, or changed by a scenario") {
  const Columns data = survey(300);
  const ScratchFile people("Person;Town\n" + [] {
    std::string rows;
    for (int person = 0; person < 70; ++person)
      rows += fmt::format(" {}.0;{}\n", person, person % 2 == 0 ? "ASH" : "elm ");
    return rows;
  }());
  const ScratchFile fares("town,mode,fare\nash,1,1\nash,2,3\nash,3,2\nElm,1,2\nElm,2,1\nElm,3,4\n");
  const std::string tables = fmt::format(
      "[tables.fares]\nfile = '{}'\non = {{ town = 'people.town', mode = 'alternative' }}\n[tables.people]\nfile = "
      "'{}'\ndecimal = '.'\non = {{ person = 'person' }}",
      fares.path().string(), people.path().string());
  const Model model = parse_model(survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + b_y * fares.fare", tables));
  Table table = table_of(data);
  attach_tables(model, columns_used(model), table);
  const Results joined = estimate(model, table);
  Columns by_hand = data;
  for (const double person : data.at("person")) {
    const bool is_ash = static_cast<int>(person) % 2 == 0;
    for (int mode = 0; mode < 3; ++mode)
      by_hand[fmt::format("fare{}", mode + 1)].push_back((is_ash ? std::array{1, 3, 2} : std::array{2, 1, 4})[mode]);
  }
  const Results plain = fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + b_y * fare#"), by_hand);
  check_same(joined, plain);
  CHECK(
      predict(joined, table, {.set = {"people.town = 'Elm'"}}).outcome.shares[2].value ==
      Approx(
          predict(plain, table_of(by_hand), {.set = {"fare1 = 2", "fare2 = 1", "fare3 = 4"}}).outcome.shares[2].value));
  CHECK(to_toml(parse_model(to_toml(model))) == to_toml(model));
}

TEST_CASE("a large family gives what its members give one by one, and its results file loses nothing") {
  Columns data = survey(4000);
  for (std::size_t row = 0; row < 4000; ++row) data["level"].push_back(static_cast<double>(mix(2, row) % 15));
  std::string parameters = "b_y = 0\n";
  std::string terms;
  for (int level = 0; level < 15; ++level) {
    parameters += fmt::format("'b[{}]' = 0\n", level);
    terms += fmt::format(" + `b[{0}]` * (abs(level - {0}) < 0.5) * x#", level);
  }
  check_same(fit(survey_model("b_y = 0\nb = 0", "@ + b_y * y# + b[level] * x#"), data),
             fit(survey_model(parameters, "@ + b_y * y#" + terms), data));

  data = survey(24'000);
  for (std::size_t row = 0; row < 24'000; ++row) data["level"].push_back(static_cast<double>(row % 260));
  const std::string model = survey_model("b = 0\nc = 0", "@ + b[level] * x# + c[level] * y#");
  const Results large = fit(model, data);
  REQUIRE(large.converged);
  const Table table = table_of(data);
  const Problem problem(model_of(large), table, {});
  const Matrix hessian = problem.likelihood->whole()->evaluate(problem.start, Order::hessian).hessian;
  for (const optimize::Index k : {0, 300, 521}) {
    const Vector column = Eigen::Map<const Vector>(large.covariance[k].data(), hessian.rows());
    CHECK((hessian * column).isApprox(Vector::Unit(hessian.rows(), k), 1e-4));
    CHECK(column.dot(problem.likelihood->score_products({{}, problem.start}, true) * column) ==
          Approx(large.robust_covariance[k][k]).epsilon(1e-4).scale(0));
  }
  const std::string file = to_json(large);
  check_says(file, {"\"format\": 2"});
  CHECK(parse_results(file).robust_covariance == large.robust_covariance);
  CHECK(parse_results(file).covariance == large.covariance);
}

}  // namespace
}  // namespace logsum::testing
