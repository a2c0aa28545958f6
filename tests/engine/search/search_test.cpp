// A search finds what was planted and nothing else, and writes a model that gives its fit.
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "kernels/histogram.hpp"
#include "tests/region.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;
using Names = std::set<std::string>;

const std::string slopes = "b_x = -1\nb_y = 0.5\n";
const std::string plain = "@ + b_x * x# + b_y * y#";
const std::string many =
    "[search]\nsegments = ['g1', 'g2', 'g3', 'g4', 'g5', 'dummy']\nthresholds = { age = [30, 50] }\ndepth = 2\n";

/// `survey` with an age and five traits of four levels for each person.
Columns people(std::size_t rows, std::uint64_t seed = 1) {
  Columns columns = survey(rows, seed);
  for (const double person : columns["person"]) {
    Dice dice(seed, "traits", static_cast<std::size_t>(person));
    columns["age"].push_back(std::floor(18 + 60 * dice.uniform()));
    for (int trait = 1; trait <= 5; ++trait)
      columns[fmt::format("g{}", trait)].push_back(std::floor(4 * dice.uniform()));
  }
  return columns;
}

Columns with_choices(Columns columns, const std::string& truth, std::uint64_t seed = 1) {
  columns["choice"] = columns_of(simulate(parse_model(truth), table_of(columns), {.seed = seed})).at("choice");
  return columns;
}

Search search_in(const std::string& model, const Columns& columns, const SearchPlan& plan = {},
                 const Options& options = {}) {
  return search(parse_model(model), table_of(columns), plan, options);
}

/// In the order of their letters, with spaces between.
std::string names_in(const Search& found) {
  Names names;
  for (const Search::Term& term : found.terms) names.insert(term.name);
  return fmt::format("{}", fmt::join(names, " "));
}

bool has(const Search& found, std::string_view part) { return names_in(found).find(part) != std::string::npos; }

const std::string three_planted =
    "@ + (b_x - 0.9 * (g1 == 2) + 0.9 * (age < 30 and dummy)) * x# + (b_y + (g3 == 0)) * y#";

TEST_CASE("a search finds planted terms in a logit and a nested logit, and its file gives its fit") {
  for (const bool is_nested : {false, true}) {
    const std::string parameters = slopes + (is_nested ? "scale = 0.6" : "");
    const std::string nest = is_nested ? "[nests.n]\nlambda = 'scale'\nmembers = ['b', 'c']\n" : "";
    const Columns data = with_choices(people(10'000), survey_model(parameters, three_planted, nest));
    const Search found = search_in(survey_model(parameters, plain, nest + many), data);
    CHECK(found.candidates > 1000);
    CHECK(names_in(found) == "b_x_dummy_age_under_30 b_x_g1_2 b_y_g3_0");
    CHECK(found.holdout.log_likelihood > found.holdout.base_log_likelihood + 3 * found.holdout.gain_std_err);
    check_same(found.results, fit(to_toml(found, {}), data));
  }
}

TEST_CASE("among zones a search, folds and replicates give what they give on long data") {
  const Region region(23, 1500);
  const Region::Model model{"b = 0\nb_shops = 0\nb_offices = 0",
                            "b * skims.time + b_shops * log(zones.shops) + b_offices * zones.offices",
                            "zones.shops > 0", "cluster = 'person'",
                            "[search]\noptional = ['b_shops', 'b_offices']\nsegments = ['rich', 'day']"};
  const Model zones = parse_model(Region::with_tables(model));
  const Model plain_model = parse_model(region.with_long_data(model, false));
  const Search found = search(zones, region.tables());
  CHECK(names_in(found) == "b_shops");
  CHECK(found.results.bic() == Approx(search(plain_model, region.long_table()).results.bic()));
  CHECK(validate(zones, region.tables(), 5).log_likelihood ==
        Approx(validate(plain_model, region.long_table(), 5).log_likelihood));
  CHECK(estimate(zones, region.tables(), {.bootstrap = 20}).parameters[0].bootstrap_std_err ==
        Approx(estimate(plain_model, region.long_table(), {.bootstrap = 20}).parameters[0].bootstrap_std_err)
            .epsilon(1e-3));
  const std::string by_zone = replaced(Region::with_tables(model), "'day'", "'zones.district'");
  check_says(refusal([&] { search(parse_model(by_zone), region.tables()); }), {"cannot differ by zone"});
}

TEST_CASE("a search finds a good's satiation by a segment that another table holds") {
  const auto model = [](const std::string& gamma, const std::string& rest) {
    return "[mdcev]\nbudget = '10'\n[parameters]\nb_x = -1\ng = 0\n[alternatives.rest]\noutside = true\n"
           "[alternatives.a]\namount = 'a'\nutility = 'b_x * x1'\ngamma = 'exp(" +
           gamma + ")'\n" + rest;
  };
  Columns columns = people(4000);
  columns["a"] = columns_of(simulate(parse_model(model("g + 1.5 * (g1 == 2)", "")), table_of(columns))).at("a");
  Columns traits{{"id", {0, 1, 2, 3}}, {"kind", {7, 7, 8, 9}}};
  Table table = table_of(columns);
  table.attach("traits", table_of(traits));
  const std::string rest = "[tables.traits]\non = { id = 'g1' }\n[search]\nsegments = ['traits.kind', 'g2']";
  CHECK(names_in(search(parse_model(model("g", rest)), table)) == "g_traits_kind_8");
}

TEST_CASE("each model of the front has the fit that an estimation gives it") {
  const Columns data = with_choices(people(10'000), survey_model(slopes, three_planted));
  const Search found = search_in(survey_model(slopes, plain, many), data);
  REQUIRE(found.front.size() == 4);
  Model model = found.model;
  for (auto size = found.front.rbegin(); size != found.front.rend(); ++size) {
    const Results results = estimate(model, table_of(data));
    CHECK(size->parameters == results.degrees_of_freedom);
    CHECK(std::abs(size->bic - results.bic()) < 0.2);
    for (Model::Parameter& parameter : model.parameters) {
      if (parameter.name == size->term) parameter = {.name = parameter.name, .fixed = true};
    }
  }
}

TEST_CASE("a limit on the parameters keeps the best terms") {
  const Columns data = with_choices(people(10'000), survey_model(slopes, three_planted));
  const std::string model = survey_model(slopes, plain, many);
  const Search limited = search_in(model, data, {.max_parameters = 6});
  CHECK(limited.results.degrees_of_freedom == 6);
  CHECK(limited.results.log_likelihood > search_in(model, data).front[2].log_likelihood - 0.1);
}

TEST_CASE("every family's search finds a planted term") {
  std::size_t by_chance = 0;
  for (Specimen specimen : specimens()) {
    if (specimen.observe) continue;
    CAPTURE(specimen.name);
    Model model = specimen.truth();
    model.search = Model::Search{.split = {{{"b_x"}, {"b_y"}}}, .segments = {{"w"}, {"dummy"}}};
    specimen.parts = replaced(specimen.parts, "b_x", "(b_x + 0.9 * (w == 2))");
    const Table table = table_of(specimen.data(2000));
    const Search found = search(model, table, {.holdout = 0}, {.starts = 1, .draws = 32});
    CHECK(has(found, "b_x_w_2"));
    CHECK(found.results.converged);
    by_chance += found.terms.size() - 1;
  }
  CHECK(by_chance <= 3);
}

TEST_CASE("a mixed model's search finds segments of people and segments within them") {
  const std::string parameters = slopes + "sd = 0.8";
  const std::string draw = "[draws]\nz = 'normal'\n";
  const std::string panel = "panel = 'person'";
  const std::string truth = "@ + (b_x + sd * z - (g1 == 2)) * x# + (b_y + 1.5 * dummy * (g2 == 1)) * y#";
  const Columns data = with_choices(people(5000), survey_model(parameters, truth, draw, panel));
  const Search found =
      search_in(survey_model(parameters, "@ + (b_x + sd * z) * x# + b_y * y#", draw + many, panel), data);
  CHECK(names_in(found) == "b_x_g1_2 b_y_g2_1_dummy");
}

TEST_CASE("a search adds nothing by chance, even if rows repeat within clusters or weights vary widely") {
  std::size_t added = 0;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Columns data = people(2000, seed);
    data["times"].assign(2000, 4);
    added += search_in(survey_model(slopes, plain, many), data).terms.size();
    added += search_in(survey_model(slopes, plain, many, "weight = 'w ^ 4'"), data).terms.size();
    added += search_in(survey_model(slopes, plain, many, "cluster = 'person'"), repeated(data, "times")).terms.size();
    const Search misled = search_in(survey_model(slopes, plain, many), repeated(data, "times"), {.max_parameters = 7});
    CHECK(misled.terms.size() == 3);
  }
  CHECK(added <= 1);
}

TEST_CASE("a frequency is so many rows to a search") {
  const Columns data = with_choices(people(4000), survey_model(slopes, three_planted));
  const std::string few = "[search]\nsegments = ['g1', 'g3']";
  const Search counted = search_in(survey_model(slopes, plain, few, "frequency = 'w'"), data, {.holdout = 0});
  const Search listed = search_in(survey_model(slopes, plain, few), repeated(data, "w"), {.holdout = 0});
  REQUIRE(names_in(counted) == names_in(listed));
  CHECK(counted.terms.at(0).statistic == Approx(listed.terms.at(0).statistic).epsilon(0.02));
}

TEST_CASE("a threshold moves to where the data has it") {
  const Columns data =
      with_choices(people(10'000), survey_model(slopes, "@ + (b_x + 1.2 * (age < 41)) * x# + b_y * y#"));
  CHECK(names_in(search_in(survey_model(slopes, plain, many), data)) == "b_x_age_under_41");
  const std::string at_quantiles =
      names_in(search_in(survey_model(slopes, plain, "[search]\nsegments = ['age']"), data));
  CHECK(Names{"b_x_age_under_40", "b_x_age_under_41", "b_x_age_under_42"}.contains(at_quantiles));
}

TEST_CASE("optional terms enter, whole or in a segment, or else leave no trace") {
  const std::string nest = "[nests.n]\nlambda = 'scale'\nmembers = ['b', 'c']\n";
  const Columns data =
      with_choices(people(8000), survey_model(slopes + "scale = 0.5", plain + " + (g1 == 1) * (# == 2) * x2", nest));
  const std::string rest = nest +
                           "[derived]\nratio = 'b_y / b_x'\nlost = 'useless / b_x'\n"
                           "[search]\noptional = ['b_y', 'own', 'useless', 'scale']\nsegments = ['g1']";
  const Search found = search_in(survey_model("b_x = 0\nb_y = 0\nown = 0\nuseless = 0.3\nscale = 1",
                                              plain + " + own * (# == 2) * x2 + useless * y# ^ 2", rest),
                                 data);
  CHECK(names_in(found) == "b_y own_g1_1 scale");
  CHECK(to_toml(found, {}).find("useless") == std::string::npos);
  CHECK(found.results.parameters.size() == 6);
  CHECK(found.results.derived.size() == 1);
  check_says(found.notes.at(0), {"lost"});
}

TEST_CASE("the members of a family are split one by one") {
  const Columns data =
      with_choices(people(8000), survey_model(slopes, plain + " + (g1 == 1) * (# == 3) + (g2 == 0 and w == 2) * y#"));
  const std::string model = replaced(survey_model("b_x = 0\nb_y = 0\nasc = { base = 'a' }", "b_x * x# + b_y[w] * y#",
                                                  "[every_alternative]\nutility = 'asc[alternative]'\n[search]\nsplit "
                                                  "= ['asc', 'b_y']\nsegments = ['g1', 'g2']"),
                                     "asc_b = 0\nasc_c = 0\n", "");
  const Search found = search_in(model, data);
  CHECK(names_in(found) == "asc_c_g1_1 b_y_2_g2_0");
  check_same(found.results, fit(to_toml(found, {}), data));
}

TEST_CASE("no term is kept that is collinear, separates the data, or rests on a handful of rows") {
  Columns data = with_choices(people(6000), survey_model(slopes, "@ + (b_x - (g1 == 2)) * x# + b_y * y#"));
  for (std::size_t row = 0; row < 6000; ++row) {
    data["twin"].push_back(data["g1"][row] == 2 ? 1 : 0);
    data["never"].push_back(row % 10 == 0 && data["choice"][row] != 2 ? 1 : 0);
    const bool is_odd = row < 400 && data["choice"][row] == 3 && data["x3"][row] > 1.8;
    data["handful"].push_back(is_odd || row == 1 ? 1 : 0);
  }
  REQUIRE(std::ranges::count(data["handful"], 1.0) > 2);
  const std::string rest = "[search]\nsegments = ['g1', 'twin', 'never', 'handful']";
  const Search found = search_in(survey_model(slopes, plain, rest), data, {.criterion = "aic"});
  CHECK(found.results.converged);
  CHECK(has(found, "b_x_g1_2") != has(found, "b_x_twin"));
  CHECK(!has(found, "asc_b_never"));
  CHECK(!has(found, "handful"));
}

TEST_CASE("a parameter's bounds hold in every segment") {
  const Columns data =
      with_choices(people(8000), survey_model(slopes, "@ + (b_x + 1.5 * (g1 == 2) - (g2 == 1)) * x# + b_y * y#"));
  const std::string rest = "[search]\nsplit = ['b_x']\nsegments = ['g1', 'g2']";
  CHECK(has(search_in(survey_model(slopes, plain, rest), data), "b_x_g1_2"));
  const Search found = search_in(survey_model("b_x = { start = -1, upper = 0 }\nb_y = 0", plain, rest), data);
  CHECK(!found.terms.empty());
  for (int g1 = 0; g1 < 4; ++g1) {
    for (int g2 = 0; g2 < 4; ++g2) {
      const Names here{"b_x", fmt::format("b_x_g1_{}", g1), fmt::format("b_x_g2_{}", g2)};
      double value = 0;
      for (const Estimate& parameter : found.results.parameters)
        value += here.contains(parameter.name) ? parameter.value : 0;
      CHECK(value <= 0);
    }
  }
}

TEST_CASE("a search gives the same bits on any number of threads") {
  const Columns data = with_choices(people(12'000), survey_model(slopes, three_planted));
  const auto on = [&](std::size_t threads) {
    Search found = search_in(survey_model(slopes, plain, many, "cluster = 'person'"), data, {}, {.threads = threads});
    found.seconds = 0;
    return to_json(found);
  };
  CHECK(on(1) == on(7));
}

TEST_CASE("an interrupt leaves the best model so far") {
  const Columns data = with_choices(people(10'000), survey_model(slopes, three_planted));
  std::atomic<bool> stop = false;
  const Search found =
      search_in(survey_model(slopes, plain, many), data, {},
                {.interrupt = &stop, .on_status = [&](const std::string& /*status*/) { stop = true; }});
  CHECK(found.is_interrupted);
  CHECK(!found.terms.empty());
  CHECK(fit(to_toml(found, {}), data).degrees_of_freedom == 4 + found.terms.size());
}

TEST_CASE("a search says what is wrong with it") {
  Columns data = people(500);
  data["gap"] = data["age"];
  data["gap"][7] = NAN;
  const auto problem = [&](const std::string& rest, const SearchPlan& plan = {}) {
    return refusal([&] { search_in(survey_model(slopes, plain, rest), data, plan); });
  };
  check_says(problem(""), {"no [search]"});
  check_says(problem("[search]"), {"nothing to try"});
  check_says(problem("[search]\noptional = ['b_z']"), {"'b_z'", "not declared"});
  check_says(problem("[search]\nsegments = ['agee']"), {"Did you mean 'age'"});
  check_says(problem("[search]\nsegments = ['gap']"), {"gap", "missing"});
  check_says(problem("[search]\nsegments = ['b_x']"), {"a parameter"});
  check_says(problem("[search]\nsegments = ['choice']"), {"to explain"});
  check_says(problem("[search]\ndepth = 4"), {"1, 2 or 3"});
  check_says(problem(many, {.max_parameters = 3}), {"has 4 parameters"});
  check_says(problem(many, {.criterion = "best"}), {"bic and aic"});

  const Search found = search_in(survey_model(slopes + "again = 0", plain + " + again * x#", many), data);
  CHECK(!found.results.converged);
  check_says(to_text(found), {"base model has no identified optimum"});
}

TEST_CASE("a model's search is written back as it was read") {
  const Model model = parse_model(survey_model(slopes, plain, many + "optional = ['b_y']\nsplit = []"));
  const Model::Search again = parse_model(to_toml(model)).search.value_or(Model::Search());
  CHECK(again.optional.at(0).text == "b_y");
  CHECK(again.split == std::vector<Formula>());
  CHECK(again.segments.size() == 6);
  CHECK(again.thresholds.at(0).values == std::vector<double>{30, 50});
  CHECK(again.depth == 2);
}

TEST_CASE("the kernels for segments agree with plain loops on each instruction set") {
  constexpr std::size_t width = 72;
  const std::vector<std::uint32_t> cells{1, 1, 0, 1};
  const std::array<std::uint64_t, 2> marks{0x9E3779B97F4A7C15, 0xA5};
  std::vector<double> records(cells.size() * width);
  std::iota(records.begin(), records.end(), 1);
  for_each_simd_target([&] {
    kernels::Arena arena;
    double* table = arena.filled(2 * width, 0.0);
    double* kept = arena.allocate(width);
    kernels::add_by_cell(records.data(), width, cells, table);
    kernels::keep_marked(records.data(), marks.data(), kept, width);
    for (std::size_t i = 0; i < width; ++i) {
      CHECK(table[i] == records[2 * width + i]);
      CHECK(table[width + i] == records[i] + records[width + i] + records[3 * width + i]);
      CHECK(kept[i] == ((marks[i / 64] >> i % 64 & 1) != 0 ? records[i] : 0));
    }
  });
}

}  // namespace
}  // namespace logsum::testing
