// People who choose how much of each.
#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

constexpr const char* time_use = R"toml([data]

[mdcev]
budget = "free_hours"
scale = "sigma"

[parameters]
sigma = { start = 1, lower = 0.001 }
b_weekend = 0
b_young = 0
b_children = 0
asc = 0
gamma = { start = 1, lower = 0.001 }

[every_alternative]
utility = "asc[alternative] + b_weekend * weekend"
gamma = "gamma[alternative]"

[alternatives.home]
outside = true

[alternatives.sport]
amount = "sport_hours"
utility = "b_young * (age < 35)"

[alternatives.friends]
amount = "friends_hours"
utility = "b_young * (age < 35)"

[alternatives.shopping]
amount = "shopping_hours"
utility = "b_children * children"

[alternatives.culture]
amount = "culture_hours"
)toml";

constexpr const char* many_goods = R"toml([data]
situation = "person"
alternative = "good"

[mdcev]
budget = "income"
scale = "sigma"

[parameters]
sigma = { start = 1, lower = 0.001 }
b_quality = 0
asc = 0
gamma = { start = 1, lower = 0.001 }

[every_alternative]
amount = "quantity"
price = "price"
utility = "asc[alternative] + b_quality * quality"
gamma = "gamma[alternative]"

[alternatives.rest]
outside = true
)toml";

Example make_pastimes() {
  Example example{.name = "time-use", .model = time_use, .truth = {0.7, 0.6, 0.5, 0.3}, .situations = 5000};
  example.true_members = {{"asc", {{{"sport"}, -3.2}, {{"friends"}, -2.6}, {{"shopping"}, -2.2}, {{"culture"}, -3.5}}},
                          {"gamma", {{{"sport"}, 1.5}, {{"friends"}, 2.5}, {{"shopping"}, 0.6}, {{"culture"}, 3}}}};
  example.columns = {{"weekend"}, {"age"}, {"children"}, {"free_hours"}};
  example.make_row = [](std::uint64_t seed, std::size_t row) {
    Dice dice(seed, "day", row);
    const double weekend = dice.chance(0.3);
    return std::vector<double>{weekend, std::floor(dice.uniform(18, 80)), dice.chance(0.35),
                               rounded(dice.uniform(5, 10) + 5 * weekend, 1)};
  };
  return example;
}

Example make_many_goods() {
  constexpr std::size_t goods = 20;
  Example example{.name = "many-goods",
                  .model = many_goods,
                  .truth = {0.8, 0.5},
                  .situations = 100'000,
                  .rows_per_situation = goods};
  for (std::size_t good = 1; good <= goods; ++good) {
    Dice dice(0, "good", good);
    example.true_members["asc"].push_back({{std::to_string(good)}, rounded(dice.uniform(-6.5, -5), 2)});
    example.true_members["gamma"].push_back({{std::to_string(good)}, rounded(dice.uniform(1, 6), 2)});
  }
  example.columns = {{"person"}, {"good"}, {"income"}, {"price"}, {"quality"}};
  example.make_row = [](std::uint64_t seed, std::size_t row) {
    const std::size_t person = row / goods;
    Dice dice(seed, "offer", row);
    return std::vector<double>{static_cast<double>(person + 1), static_cast<double>(row % goods + 1),
                               rounded(Dice(seed, "income", person).lognormal(6.5, 0.4), 0),
                               rounded(dice.lognormal(1.8, 0.5), 2), rounded(dice.normal(), 2)};
  };
  return example;
}

}  // namespace

Example make_time_use(const std::string& name) { return name == "time-use" ? make_pastimes() : make_many_goods(); }

}  // namespace logsum::examples
