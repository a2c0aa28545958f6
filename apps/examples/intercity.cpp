// A made-up survey in which each person chooses eight times among train, coach and car, with a model of each family.
#include <fmt/format.h>

#include <map>

#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

constexpr std::size_t choices_per_person = 8;

std::vector<double> make_trip(std::uint64_t seed, std::size_t row) {
  const std::size_t person = row / choices_per_person;
  Dice own(seed, "person", person);
  Dice dice(seed, "trip", row);
  const double km = own.lognormal(4.9, 0.5);
  const auto hours = [&](double speed) { return rounded(km / speed * dice.lognormal(0, 0.3), 2); };
  const auto cost = [&](double rate) { return rounded(km * rate * dice.lognormal(0, 0.35), 1); };
  return {static_cast<double>(person + 1),
          1 + own.chance(0.5),
          std::round(own.lognormal(3.7, 0.45)),
          own.chance(0.8),
          hours(100),
          cost(0.2),
          hours(70),
          cost(0.1),
          hours(85),
          cost(0.17),
          0};
}

struct Family {
  std::string parameters;  ///< After the two constants.
  std::vector<double> truth;
  std::string attributes = "b_time * {0}_time + b_cost * {0}_cost";  ///< Of the alternative {0}.
  std::string rest = "\n[derived]\nvalue_of_time = \"b_time / b_cost\"\n";
  std::string utility = "{}";  ///< Around the constant and the attributes.
  std::string data;
};

const Family& family_called(const std::string& name) {
  static const std::map<std::string, Family> families{
      {"logit", {"b_time = 0\nb_cost = 0\n", {-1.2, -0.06}}},
      {"nested",
       {.parameters = "b_time = 0\nb_cost = 0\nlambda_public = 1\n",
        .truth = {-1.2, -0.06, 0.6},
        .rest = "\n[nests.public]\nlambda = \"lambda_public\"\nmembers = [\"train\", \"coach\"]\n"}},
      {"cross-nested",
       {.parameters = "b_time = 0\nb_cost = 0\nlambda_public = 1\nlambda_road = 1\nalpha = 0.5\n",
        .truth = {-1.2, -0.06, 0.4, 0.5, 0.6},
        .rest = "\n[nests.public]\nlambda = \"lambda_public\"\nmembers = { train = \"1\", coach = \"alpha\" }\n"
                "\n[nests.road]\nlambda = \"lambda_road\"\nmembers = { car = \"1\", coach = \"1 - alpha\" }\n"}},
      {"boxcox",
       {"b_time = 0\nb_cost = 0\nshape = 1\n",
        {-1.8, -0.06, 0.4},
        "b_time * boxcox({0}_time, shape) + b_cost * {0}_cost",
        ""}},
      {"scale",
       {.parameters = "b_time = 0\nb_cost = 0\nscale_2 = { start = 1, lower = 0.001 }\n",
        .truth = {-1.2, -0.06, 1.8},
        .rest = "\n[definitions]\nscale = \"if(survey == 2, scale_2, 1)\"\n",
        .utility = "scale * ({})"}},
      {"money-space",
       {"value_of_time = 10\nb_cost = -0.01\nincome_elasticity = 0\n",
        {20, -0.06, 0.7},
        "b_cost * ({0}_cost + own_value_of_time * {0}_time)",
        "\n[definitions]\nown_value_of_time = \"value_of_time * (income / 40) ^ income_elasticity\"\n"}},
      {"mixed",
       {.parameters = "time_mean = 0\ntime_sd = 0.1\nb_cost = 0\ncar_sd = 0.1\n",
        .truth = {0.2, 0.6, -0.06, 1},
        .attributes = "time_taste * {0}_time + b_cost * {0}_cost",
        .rest = "\n[definitions]\ntime_taste = \"-exp(time_mean + time_sd * z_time)\"\n\n[draws]\nz_time = "
                "\"normal\"\nz_car = \"normal\"\n"
                "\n[derived]\nmean_value_of_time = \"-exp(time_mean + time_sd ^ 2 / 2) / b_cost\"\n",
        .data = "panel = \"person\"\n"}}};
  return families.at(name);
}

}  // namespace

Example make_intercity(const std::string& name) {
  const Family& family = family_called(name);
  const auto utility = [&](const char* constant, const char* alternative) {
    return fmt::format(fmt::runtime(family.utility),
                       constant + fmt::format(fmt::runtime(family.attributes), alternative));
  };
  Example example{
      .name = name,
      .model = fmt::format(
          "[data]\nchoice = \"mode\"\n{}\n[parameters]\nasc_coach = 0\nasc_car = 0\n{}\n[alternatives.train]\nutility "
          "= \"{}\"\n\n"
          "[alternatives.coach]\nutility = \"{}\"\n\n[alternatives.car]\navailable = \"has_car\"\nutility = \"{}\"\n{}",
          family.data, family.parameters, utility("", "train"), utility("asc_coach + ", "coach"),
          utility(name == "mixed" ? "asc_car + car_sd * z_car + " : "asc_car + ", "car"), family.rest),
      .truth = {-0.6, 0.4},
      .situations = 8'000,
      .columns = {{"person"},
                  {"survey"},
                  {"income"},
                  {"has_car"},
                  {"train_time"},
                  {"train_cost"},
                  {"coach_time"},
                  {"coach_cost"},
                  {"car_time"},
                  {"car_cost"},
                  {"mode"}},
      .make_row = make_trip};
  example.truth.insert(example.truth.end(), family.truth.begin(), family.truth.end());
  return example;
}

}  // namespace logsum::examples
