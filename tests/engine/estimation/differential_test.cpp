// Random small models of every kind, each checked against what its construction implies. LOGSUM_MODELS sets how many
// of each kind are tried.
#include <cstdlib>
#include <sstream>

#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using Status = Estimate::Status;
using Truth = std::map<std::string, double>;

std::size_t model_count() {
  const char* count = std::getenv("LOGSUM_MODELS");
  return count != nullptr ? std::stoul(count) : 25;
}

/// Four alternatives with the attributes x, y and z, each in units of its own, and a person's income and group.
class World {
 public:
  World(std::string_view kind, std::size_t number) : dice(number, kind, 0), seed_(number + 1) {
    const auto rows = static_cast<std::size_t>(300 * std::pow(20, dice.uniform()));
    const double likeness = dice.uniform(-0.9, 0.9);  // Cheap is often slow, which hides the sign of cost.
    for (const char* name : {"x", "y", "z"}) unit[name] = dice.chance(0.5) > 0 ? std::pow(10, dice.uniform(-4, 4)) : 1;
    for (std::size_t row = 0; row < rows; ++row) {
      for (int j = 1; j <= 4; ++j) {
        const double x = dice.normal();
        const double y = likeness * x + std::sqrt(1 - likeness * likeness) * dice.normal();
        columns_[fmt::format("x{}", j)].push_back(unit["x"] * std::exp(x / 2));
        columns_[fmt::format("y{}", j)].push_back(unit["y"] * (2 + y));
        columns_[fmt::format("z{}", j)].push_back(unit["z"] * dice.chance(0.4));
        columns_[fmt::format("av{}", j)].push_back(j == 1 ? 1 : dice.chance(0.9));
      }
      columns_["income"].push_back(dice.lognormal(0, 0.5));
      columns_["group"].push_back(dice.chance(0.5));
    }
    truth = {{"bx", -dice.uniform(0.3, 1.5) / unit["x"]},
             {"by", -dice.uniform(0.3, 1.5) / unit["y"]},
             {"bz", dice.uniform(-1, 1) / unit["z"]}};
    for (const char* constant : {"asc2", "asc3", "asc4"}) truth[constant] = dice.uniform(-0.7, 0.7);
  }

  /// `parameters` are separated by semicolons, and start at 0 unless they say otherwise. In `utility`, # stands for
  /// the alternative's id and @ for its constant.
  static std::string model(const std::string& parameters, const std::string& utility, const std::string& rest = "") {
    std::string text = "[data]\nchoice = 'choice'\n[parameters]\nasc2 = 0\nasc3 = 0\nasc4 = 0\n";
    std::istringstream list(parameters);
    for (std::string item; std::getline(list >> std::ws, item, ';');)
      text += item + (item.find('=') == std::string::npos ? " = 0\n" : "\n");
    for (const std::string id : {"1", "2", "3", "4"}) {
      text += fmt::format("[alternatives.a{0}]\nid = {0}\navailable = 'av{0}'\nutility = '{1}'\n", id,
                          replaced(replaced(utility, "@", id == "1" ? "0" : "asc#"), "#", id));
    }
    return text + rest;
  }

  /// Draws the choices from the model at the true values.
  void choose(const std::string& text) {
    Model model = parse_model(text);
    for (Model::Parameter& parameter : model.parameters) parameter.start = truth.at(parameter.name);
    data_ = simulate(model, table_of(columns_), {.seed = seed_});
  }

  [[nodiscard]] Results fit(const std::string& text, std::optional<std::size_t> starts = {}) const {
    return estimate(parse_model(text), *data_, {.starts = starts, .seed = seed_});
  }

  /// The highest likelihood is at least that of the true values.
  [[nodiscard]] double true_log_likelihood(Results results) const {
    for (Estimate& parameter : results.parameters) parameter.value = truth.at(parameter.name);
    return predict(results, *data_).log_likelihood;
  }

  template <class Item>
  const Item& pick(const std::vector<Item>& items) {
    return items[static_cast<std::size_t>(dice.uniform() * static_cast<double>(items.size()))];
  }

  Dice dice;
  Truth unit;
  Truth truth;

 private:
  std::uint64_t seed_;
  Columns columns_;
  std::optional<Table> data_;
};

void for_each_world(std::string_view kind, const std::function<void(World&)>& check) {
  for (std::size_t number = 0; number < model_count(); ++number) {
    CAPTURE(number);
    World world(kind, number);
    check(world);
  }
}

const std::string slopes = "bx; by; bz";
const std::string linear = "@ + bx * x# + by * y# + bz * z#";
const std::string nest = "[nests.n]\nlambda = 'l'\nmembers = ['a1', 'a2']\n";
const std::string cross_nests =
    "[nests.m]\nlambda = 'l'\nmembers = { a1 = '1', a2 = 'share' }\n"
    "[nests.n]\nlambda = 'm'\nmembers = { a2 = '1 - share', a3 = '1' }\n";

void check_twins(const Results& results, const Results& twin) {
  REQUIRE(twin.converged);
  CHECK_MESSAGE(results.converged, to_text(results));
  CHECK(std::abs(results.log_likelihood - twin.log_likelihood) < 1e-4);
}

TEST_CASE("a model in money space reaches the optimum of its linear twin from zeros") {
  struct Twins {
    std::string money;
    std::string linear;
  };
  const std::string by_group = "bx; by; bz; cx; cy";
  const std::vector<Twins> forms{
      {World::model(slopes, "@ + bx * (x# + by * y# + bz * z#)"), World::model(slopes, linear)},
      {World::model(slopes, "bx * (@ + x# + by * y# + bz * z#)"), World::model(slopes, linear)},
      {World::model(slopes, "@ - bx * (x# + by * (y# + bz * z#))"), World::model(slopes, linear)},
      {World::model(by_group, "@ + if(group, bx * (x# + by * y#), cx * (x# + cy * y#)) + bz * z#"),
       World::model(by_group, "@ + if(group, bx * x# + by * y#, cx * x# + cy * y#) + bz * z#")},
      {World::model(slopes + "; l = 1", "@ + bx * (x# + by * y# + bz * z#)", nest),
       World::model(slopes + "; l = 1", linear, nest)},
      {World::model(slopes + "; e", "@ + bx * (x# + by * income ^ e * y# + bz * z#)"),
       World::model(slopes + "; e", "@ + bx * x# + by * income ^ e * y# + bz * z#")}};
  for_each_world("money", [&](World& world) {
    if (world.dice.chance(0.3) > 0) world.truth["bx"] /= 10;
    world.choose(World::model(slopes, linear));
    const Twins& twins = world.pick(forms);
    CAPTURE(twins.money);
    check_twins(world.fit(twins.money), world.fit(twins.linear));
  });
}

TEST_CASE("a planted redundancy is named, and the other parameters keep their errors") {
  struct Plant {
    std::string parameters;
    std::string utility;
    std::vector<std::string> culprits;
    std::string rest = {};
  };
  const std::vector<Plant> plants{
      {"s = 1", "s * (" + linear + ")", {"asc2", "asc3", "asc4", "bx", "by", "bz", "s"}},
      {"s = 1", "@ + s * (bx * x# + by * y#) + bz * z#", {"bx", "by", "s"}},
      {"s", "@ + bx * x# + by * y# + s * bz * z#", {"bz", "s"}},
      {"s", "@ + exp(s) * bx * x# + by * y# + bz * z#", {"bx", "s"}},
      {"s = { start = 2, lower = 0.1 }", "@ + bx * x# + by * y# + bz / s * z#", {"bz", "s"}},
      {"s = 1", "@ + bx * (s * x# + by * y#) + bz * z#", {"bx", "by", "s"}},
      {"s = 1; t = 1", "if(group, s, t) * (" + linear + ")", {"asc2", "asc3", "asc4", "bx", "by", "bz", "s", "t"}},
      {"s = 1; e", "@ + bx * x# + by * (exp(s) * income) ^ (1 + e) * y# + bz * z#", {"by", "s"}},
      {"s = 1; l = 1", "@ + s * bx * x# + by * y# + bz * z#", {"bx", "s"}, nest},
      {"s", linear + " + s * (# == 1)", {"asc2", "asc3", "asc4", "s"}},
      {"s", linear + " + s * 3 * z#", {"bz", "s"}},
      {"s", linear + " + s * income", {"s"}}};
  for_each_world("redundant", [&](World& world) {
    world.choose(World::model(slopes, linear));
    const Plant& plant = world.pick(plants);
    const Results results = world.fit(World::model(slopes + ";" + plant.parameters, plant.utility, plant.rest));
    CAPTURE(plant.utility);
    CAPTURE(to_text(results));
    CHECK(!results.converged);
    std::vector<std::string> culprits;
    for (const Estimate& estimate : results.parameters) {
      if (estimate.status == Status::not_identified) culprits.push_back(estimate.name);
    }
    CHECK(culprits == plant.culprits);
    if (plant.parameters.find(';') != std::string::npos || plant.culprits[0] == "asc2") return;
    const Results healthy = world.fit(World::model(slopes, linear));
    CHECK(named(results, "asc2").std_err == doctest::Approx(named(healthy, "asc2").std_err).epsilon(1e-3));
  });
}

TEST_CASE("a healthy model converges, at or above the likelihood of its true values") {
  const std::vector<std::string> models{
      World::model(slopes, linear),
      World::model(slopes + "; l = 1", linear, nest),
      World::model(slopes + "; l = 1; m = 1", linear, nest + "[nests.o]\nlambda = 'm'\nmembers = ['n', 'a3']"),
      World::model(slopes + "; s = { start = 1, lower = 0.01 }", "if(group, s, 1) * (" + linear + ")"),
      World::model(slopes + "; e", "@ + bx * x# + by * income ^ e * y# + bz * z#"),
      World::model(slopes + "; e", "@ + bx * x# + by * (1 + e * group) * y# + bz * z#"),
      World::model(slopes + "; e", "@ + bx * x# + by * y# + bz * z# - 2 * boxcox(income * #, e)"),
      World::model("bx = { upper = 0 }; by = { upper = 0 }; bz", linear)};
  for_each_world("healthy", [&](World& world) {
    const double m = world.dice.uniform(0.6, 1);
    world.truth.insert({{"l", m * world.dice.uniform(0.4, 1)}, {"m", m}, {"s", world.dice.uniform(0.5, 2)}});
    world.truth.insert({{"e", world.dice.uniform(-0.5, 0.5)}});
    const std::string& model = world.pick(models);
    world.choose(model);
    const Results results = world.fit(model);
    REQUIRE_MESSAGE(results.converged, model, to_text(results));
    CHECK(results.log_likelihood >= world.true_log_likelihood(results));
  });
}

TEST_CASE("a power beside a constant is found from zeros, with the same errors in any units") {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    const Columns data = survey(2500, seed);
    const auto with = [&](const char* start, const char* term) {
      return fit(survey_model(fmt::format("b = 0\nshape = {}", start), fmt::format("@ + (# == 1) * b * {}", term)),
                 data, {.seed = seed});
    };
    const Results plain = with("1", "boxcox(x1, shape)");
    for (const char* term : {"boxcox(40000 * x1, shape)", "x1 ^ shape"}) {
      const Results other = with("0", term);
      REQUIRE(other.converged);
      CHECK(other.log_likelihood == doctest::Approx(plain.log_likelihood).epsilon(1e-8));
      CHECK(named(other, "shape").robust_std_err / named(plain, "shape").robust_std_err ==
            doctest::Approx(1).epsilon(0.005));
    }
  }
}

TEST_CASE("a bound that binds acts like a fixed value") {
  for_each_world("bounds", [&](World& world) {
    world.choose(World::model(slopes, linear));
    const double bound = world.dice.uniform(0.2, 0.9) * named(world.fit(World::model(slopes, linear)), "by").value;
    const std::string utility = world.dice.chance(0.5) > 0 ? linear : "@ + by * (y# + bx * x#) + bz * z#";
    const Results results = world.fit(World::model(fmt::format("bx; by = {{ lower = {} }}; bz", bound), utility));
    check_twins(results,
                world.fit(World::model(fmt::format("bx; by = {{ start = {}, fixed = true }}; bz", bound), linear)));
    CHECK(named(results, "by").status == Status::at_bound);
  });
}

TEST_CASE("at most one cross-nested model in a hundred ends below the best of 50 starts") {
  const std::string model = World::model(slopes + "; l = 1; m = 1; share = 0.5", linear, cross_nests);
  std::size_t misses = 0;
  for_each_world("cross-nested", [&](World& world) {
    for (const char* name : {"l", "m", "share"}) world.truth[name] = world.dice.uniform(0.15, 0.9);
    world.choose(model);
    const double shortfall = world.fit(model, 50).log_likelihood - world.fit(model).log_likelihood;
    WARN(shortfall < 1e-3);
    misses += shortfall < 1e-3 ? 0 : 1;
  });
  CHECK(misses <= model_count() / 100);
}

}  // namespace
}  // namespace logsum::testing
