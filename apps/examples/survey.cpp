// Made-up surveys with segments, rankings and ratings.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

std::vector<Model::Member> members(const std::vector<std::string>& levels, const std::vector<double>& values) {
  std::vector<Model::Member> all;
  all.reserve(values.size());
  for (const std::string& level : levels) all.push_back({{level}, values[all.size()]});
  return all;
}

Example make_segments() {
  Example example = make_intercity("logit");
  example.model = R"([data]
choice = "mode"

[parameters]
asc = { base = "train" }
b_time = 0
b_cost = 0

[every_alternative]
utility = "asc[alternative]"

[definitions]
cost_taste = "b_cost[bands(income, 30, 60)]"

[alternatives]
train = { utility = "b_time[purpose] * train_time + cost_taste * train_cost" }
coach = { utility = "b_time[purpose] * coach_time + cost_taste * coach_cost" }
car = { utility = "b_time[purpose] * car_time + cost_taste * car_cost", available = "has_car" }

[derived]
value_of_time = "b_time[purpose] / b_cost['30 to 60']"
)";
  example.truth = {};
  example.true_members = {{"asc", members({"train", "coach", "car"}, {0, -0.6, 0.4})},
                          {"b_time", members({"business", "commute", "leisure"}, {-2, -1.3, -0.8})},
                          {"b_cost", members({"below 30", "30 to 60", "from 60"}, {-0.09, -0.06, -0.04})}};
  example.columns.push_back({"purpose", {"business", "commute", "leisure"}});
  example.make_row = [trip = example.make_row](std::uint64_t seed, std::size_t row) {
    std::vector<double> cells = trip(seed, row);
    cells.push_back(static_cast<double>(Dice(seed, "purpose", row).pick({0.2, 0.35})));
    return cells;
  };
  return example;
}

Example make_ranking() {
  constexpr std::size_t phones = 6;
  Example example{
      .model = R"([data]
situation = "person"
alternative = "phone"

[parameters]
b_price = 0
b_battery = 0
b_camera = 0
b_storage = 0
b_weight = 0

[every_alternative]
rank = "rank"
utility = "b_price * price + b_battery * battery + b_camera * camera + b_storage * storage + b_weight * weight"
)",
      .truth = {-0.004, 0.05, 0.3, 0.002, -0.01},
      .situations = 20'000,
      .rows_per_situation = phones,
      .columns = {{"person"}, {"phone"}, {"price"}, {"battery"}, {"camera"}, {"storage"}, {"weight"}, {"rank"}}};
  example.make_row = [](std::uint64_t seed, std::size_t row) -> std::vector<double> {
    Dice dice(seed, "phone", row);
    const std::size_t person = row / phones + 1;
    const auto whole = [&](double low, double high) { return std::round(dice.uniform(low, high)); };
    return {static_cast<double>(person),
            static_cast<double>(row % phones + 1),
            whole(200, 900),
            whole(10, 40),
            whole(1, 5),
            whole(64, 512),
            whole(150, 240),
            0};
  };
  return example;
}

Example make_ratings(const std::string& family) {
  const std::vector<std::string> names{"delay", "crowding", "fare",   "transfers", "seat",
                                       "wifi",  "age",      "female", "commuter",  "income"};
  const double unit = family == "ordered-logit" ? 1 : 0.6;  // A probit's error is narrower.
  Example example{.situations = 20'000};
  std::vector<std::string> terms;
  std::string parameters;
  for (const std::string& name : names) {
    example.columns.push_back({name});
    parameters += fmt::format("b_{} = 0\n", name);
    terms.push_back(fmt::format("b_{0} * {0}", name));
  }
  for (const double effect : {-0.08, -0.5, -0.1, -0.3, 0.8, 0.3, 0.01, 0.1, -0.4, 0.005})
    example.truth.push_back(rounded(unit * effect, 4));
  std::vector<double> thresholds{-4, -2.6, -1.2, 0.4};
  for (double& threshold : thresholds) threshold = rounded(unit * threshold, 2);
  example.true_members = {{"satisfaction_threshold", members({"1", "2", "3", "4"}, thresholds)}};
  example.columns.push_back({"rating"});
  example.model = fmt::format(
      "[data]\n\n[parameters]\n{}\n[outcomes.satisfaction]\nfamily = \"{}\"\nobserved = \"rating\"\nlevels = [1, 2, 3, "
      "4, 5]\nindex = \"\"\"\n    {}\n\"\"\"\n",
      parameters, family, fmt::join(terms, "\n  + "));
  example.make_row = [](std::uint64_t seed, std::size_t row) -> std::vector<double> {
    Dice dice(seed, "journey", row);
    return {rounded(dice.lognormal(1.5, 0.8), 1),
            rounded(dice.uniform(0, 4), 1),
            rounded(dice.lognormal(1.5, 0.5), 2),
            static_cast<double>(dice.pick({0.5, 0.35})),
            dice.chance(0.7),
            dice.chance(0.4),
            std::round(dice.uniform(18, 80)),
            dice.chance(0.5),
            dice.chance(0.45),
            std::round(dice.lognormal(3.7, 0.45)),
            0};
  };
  return example;
}

}  // namespace

Example make_survey(const std::string& name) {
  Example example = name == "segments" ? make_segments() : name == "ranking" ? make_ranking() : make_ratings(name);
  example.name = name;
  return example;
}

}  // namespace logsum::examples
