// Made-up surveys with latent classes, latent attitudes and correlated tastes.
#include <fmt/format.h>

#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

std::vector<Model::Member> numbered(const std::vector<double>& values) {
  std::vector<Model::Member> all;
  all.reserve(values.size());
  for (const double value : values) all.push_back({{std::to_string(all.size() + 1)}, value});
  return all;
}

Example make_classes() {
  Example example = make_intercity("logit");
  example.model = R"toml([data]
choice = "mode"
panel = "person"

[classes]
count = 2
membership = "g_constant[class] + g_income[class] * log(income / 40)"

[parameters]
asc_coach = 0
asc_car = 0
b_time = 0
b_cost = 0
g_constant = { base = 1 }
g_income = { base = 1 }

[alternatives]
train = { utility = "b_time[class] * train_time + b_cost[class] * train_cost" }
coach = { utility = "asc_coach + b_time[class] * coach_time + b_cost[class] * coach_cost" }
car = { utility = "asc_car + b_time[class] * car_time + b_cost[class] * car_cost", available = "has_car" }

[derived]
value_of_time = "b_time[class] / b_cost[class]"
mean_value_of_time = "mean(b_time[class] / b_cost[class])"
)toml";
  example.truth = {-0.6, 0.4};
  example.true_members = {{"b_time", numbered({-0.6, -2.5})},
                          {"b_cost", numbered({-0.1, -0.04})},
                          {"g_constant", numbered({0, -0.5})},
                          {"g_income", numbered({0, 1.5})}};
  return example;
}

/// Each attitude depends on income, moves the utility of one mode, and is measured by some questions on five levels.
Example make_hybrid(const std::vector<std::string>& modes, std::size_t questions) {
  Example example = make_intercity("logit");
  example.truth = {-0.6, 0.4, -1.2, -0.06};
  std::string parameters = "asc_coach = 0\nasc_car = 0\nb_time = 0\nb_cost = 0\n";
  std::string draws, definitions, outcomes;
  std::map<std::string, std::string> utilities{{"train", ""}, {"coach", "asc_coach + "}, {"car", "asc_car + "}};
  for (const std::string& mode : modes) {
    parameters += fmt::format("b_likes_{0} = {{ start = 0.5, lower = 0 }}\ng_{0}_income = 0\n", mode);
    example.truth.insert(example.truth.end(), {0.8, mode == "car" ? 0.7 : -0.4});
    draws += fmt::format("z_{} = \"normal\"\n", mode);
    definitions += fmt::format("likes_{0} = \"g_{0}_income * log(income / 40) + z_{0}\"\n", mode);
    utilities[mode] += fmt::format("b_likes_{0} * likes_{0} + ", mode);
    for (std::size_t number = 1; number <= questions; ++number) {
      const std::string name = fmt::format("{}_{}", mode, number);
      parameters += fmt::format("loading_{} = 0\n", name);
      example.truth.push_back(rounded((number % 3 == 0 ? -1 : 1) * Dice(0, name, 0).uniform(0.8, 1.8), 1));
      example.true_members[name + "_threshold"] = numbered({-2, -0.7, 0.6, 2});
      example.columns.push_back({"answer_" + name});
      outcomes += fmt::format(
          "\n[outcomes.{0}]\nfamily = \"ordered-logit\"\nper = \"person\"\nobserved = \"answer_{0}\"\n"
          "levels = [1, 2, 3, 4, 5]\nindex = \"loading_{0} * likes_{1}\"\n",
          name, mode);
    }
  }
  example.model =
      fmt::format("[data]\nchoice = \"mode\"\npanel = \"person\"\n\n[parameters]\n{}\n[draws]\n{}\n[definitions]\n{}",
                  parameters, draws, definitions);
  for (const char* mode : {"train", "coach", "car"}) {
    example.model +=
        fmt::format("\n[alternatives.{0}]\n{1}utility = \"{2}b_time * {0}_time + b_cost * {0}_cost\"\n", mode,
                    std::string_view(mode) == "car" ? "available = \"has_car\"\n" : "", utilities[mode]);
  }
  example.model += outcomes;
  example.make_row = [trip = example.make_row, width = example.columns.size()](std::uint64_t seed, std::size_t row) {
    std::vector<double> cells = trip(seed, row);
    cells.resize(width);
    return cells;
  };
  return example;
}

}  // namespace

Example make_mixture(const std::string& name) {
  Example example = name == "classes"  ? make_classes()
                    : name == "hybrid" ? make_hybrid({"car"}, 3)
                                       : make_hybrid({"train", "coach", "car"}, 5);
  example.name = name;
  return example;
}

}  // namespace logsum::examples
