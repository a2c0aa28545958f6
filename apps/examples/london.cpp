// Made-up trips with the columns of the London Passenger Mode Choice data (Hillel, Elshafie and Jin 2018). The
// distributions follow summary statistics of that data, and the true values are its estimates, rounded.
#include <algorithm>
#include <array>

#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

constexpr const char* real_model =
#include "london.toml.inc"
    ;

enum Fare : std::uint8_t { full, free, child, disabled, student };

struct Traveller {
  double age, female, licensed, cars, fuel, fare;
};

struct Routes {
  double walking, cycling, access, rail, bus, waiting, transfer, interchanges, driving, fare, fuel, charge, traffic;
};

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

Traveller make_traveller(Dice& household, Dice& dice) {
  constexpr std::array<double, 8> ages{5, 12, 17, 25, 33, 51, 67, 90};
  constexpr std::array<double, 7> licence_odds{-20, -20, -0.4, 0.85, 1.5, 1.6, 0.8};
  const std::size_t band = dice.pick({0.078, 0.057, 0.099, 0.150, 0.336, 0.179});
  const std::size_t cars = household.pick({0.292, 0.434});
  const double age = std::floor(dice.uniform(ages[band], ages[band + 1]));
  const double fuel = cars == 0 ? 0 : static_cast<double>(household.pick({0.03, 0.68, 0.257, 0.024, 0.007}));
  const std::size_t fare = age < 11 || age > 60 ? std::size_t{free}
                           : age < 16           ? std::size_t{child}
                           : age < 18           ? std::size_t{student}
                                                : dice.pick({0.885, 0.05, 0});
  const double female = dice.chance(0.526);
  return {age,
          female,
          dice.chance(logistic(licence_odds[band] + std::array{-1.5, 0.3, 1.6}[cars])),
          static_cast<double>(cars),
          fuel,
          static_cast<double>(fare)};
}

/// `length` is the logarithm of the distance, measured from that of a typical trip.
Routes make_routes(double length, const Traveller& traveller, Dice& dice) {
  const auto grows = [&](double level, double slope, double noise) {
    return dice.lognormal(level + slope * length, noise);
  };
  Routes routes{};
  const double centrality = dice.normal();  // It slows the roads, and brings rail and the congestion charge.
  const double has_rail = dice.chance(logistic(-1.45 + 2.1 * length + 0.6 * centrality));
  const double has_bus = has_rail == 0 ? 1 : dice.chance(0.42);
  routes.walking = grows(-0.27, 0.936, 0.12);
  routes.cycling = grows(-1.39, 0.9, 0.2);
  routes.access = grows(-2.15 + 0.5 * has_rail, 0.1, 0.53);
  routes.rail = has_rail * grows(-2.42, 1.0, 0.42);
  routes.bus = has_bus * grows(has_rail == 0 ? -1.6 : -2.4, has_rail == 0 ? 0.9 : 0.4, 0.42);
  routes.interchanges = std::max(has_rail * has_bus, dice.chance(logistic(-2 + 1.9 * length))) *
                        (1 + dice.chance(logistic(-3.2 + 1.5 * length)));
  routes.waiting = routes.interchanges * dice.lognormal(-2.35, 0.35);
  routes.transfer = routes.interchanges * has_rail * dice.lognormal(-3.7, 0.4);
  routes.driving = grows(-1.577 + 0.22 * centrality, 0.787, 0.19);
  routes.traffic = logistic(-0.8 + 0.45 * length + 0.75 * centrality + dice.normal(0, 0.4));
  routes.fuel = grows(-0.55, 0.878, 0.22);
  routes.charge = 10.5 * dice.chance(logistic(-2.75 + 0.7 * length + centrality));
  constexpr std::array<double, 5> bus_rates{1, 0, 0, 0, 0.5};
  constexpr std::array<double, 5> rail_rates{1, 0, 0.3, 0, 0.5};
  const auto fare = static_cast<std::size_t>(traveller.fare);
  routes.fare = bus_rates[fare] * 1.5 * has_bus * (1 + routes.interchanges - std::min(routes.interchanges, has_rail)) +
                rail_rates[fare] * has_rail * rounded(grows(0.6, 0.25, 0.25), 1);
  return routes;
}

std::vector<double> make_london_trip(std::uint64_t seed, std::size_t trip) {
  const std::size_t person = trip * 2 / 5;
  const std::size_t household = person / 2;
  Dice home(seed, "household", household);
  Dice own(seed, "person", person);
  Dice dice(seed, "trip", trip);
  const Traveller who = make_traveller(home, own);
  const double survey_year = std::floor(home.uniform(1, 4));
  const double month = std::floor(home.uniform(1, 13));
  const double date = std::floor(home.uniform(1, 29));
  const double day = std::floor(home.uniform(1, 8));
  const std::size_t purpose = who.age < 18   ? dice.pick({0.01, 0.40, 0.47, 0})
                              : who.age < 67 ? dice.pick({0.09, 0.07, 0.48, 0.22})
                                             : dice.pick({0.02, 0.01, 0.82, 0.03});
  const double start = std::clamp(dice.chance(0.27) == 1 ? dice.normal(8.4, 1.2) : dice.normal(15.8, 3.4), 0.0, 23.9);
  const double distance =
      std::round(std::clamp(dice.lognormal(std::array{8.48, 7.58, 7.82, 8.62, 7.66}[purpose], 0.93), 80.0, 41'000.0));
  const Routes r = make_routes(std::log(distance) - 8, who, dice);
  const auto hours = [](double value) { return rounded(std::round(value * 3600) / 3600, 9); };  // In whole seconds.
  const auto whole = [](std::size_t value) { return static_cast<double>(value); };
  return {whole(trip),
          whole(household),
          whole(person % 2),
          whole(trip - (5 * person + 1) / 2),
          0,
          whole(purpose),
          who.fuel,
          who.fare,
          who.fare == 0   ? 1
          : who.fare == 4 ? 0.5
                          : 0,
          survey_year,
          2011 + survey_year + (month < 4 ? 1 : 0),
          month,
          date,
          day,
          hours(std::round(start * 12) / 12),
          who.age,
          who.female,
          who.licensed,
          who.cars,
          distance,
          hours(r.walking),
          hours(r.cycling),
          hours(r.access + r.rail + r.bus + r.waiting + r.transfer),
          hours(r.access),
          hours(r.rail),
          hours(r.bus),
          hours(r.waiting + r.transfer),
          hours(r.waiting),
          hours(r.transfer),
          r.interchanges,
          hours(r.driving),
          rounded(r.fare, 2),
          rounded(rounded(r.fuel, 2) + r.charge, 2),
          rounded(r.fuel, 2),
          r.charge,
          rounded(r.traffic, 6)};
}

}  // namespace

Example make_london(const std::string& name) {
  const std::string_view real = real_model;
  Example example{
      .name = name,
      .model = "[data]\nchoice = \"travel_mode\"\n\n" + std::string(real.substr(real.find("[definitions]"))),
      .truth = {-4.98, -7.11, -13.46, 0.87,   0.72,   1.54,  0.61,   -0.85,  -0.42, -1.21, 0.45,  -0.36, 1.1,
                -0.82, 0.29,  -0.82,  -1.46,  -0.89,  1.44,  -19.35, -23.27, -0.27, -6.56, -6.54, -5.56, -1.86,
                -2.12, -2.94, -2.8,   -3.99,  -4.07,  -6.35, -4.78,  0.99,   0.52,  1.32,  0.31,  0.35,  -0.51,
                0.19,  0.26,  0.14,   -0.35,  -0.2,   -0.36, -0.92,  -0.38,  0.51,  0.31,  0.26,  -0.65, -1.33,
                -0.75, 2.88,  3.11,   -16.83, -13.97, -5.36, -3.87,  -3.95,  -3.98, -3.13, -0.11, 0.9,   -0.06,
                -1.62, -2.36, -3.18,  0.72,   -1.6,   -1.32, -0.84,  -1.23,  -0.73, -0.29, -0.39, 0.46,  0.17,
                0.71,  1.69,  2.18,   -0.14,  -0.29,  -0.54, -1.75,  -0.72,  0.52,  -0.4,  -0.19, -0.27, -0.13,
                0.81,  0.36,  -0.51,  -1.27,  -0.67,  2.33,  1.86,   2.33,   2.2},
      .situations = 54'766,
      .columns = {{"trip_id"},
                  {"household_id"},
                  {"person_n"},
                  {"trip_n"},
                  {"travel_mode"},
                  {"purpose", {"B", "HBE", "HBO", "HBW", "NHBO"}},
                  {"fueltype", {"Average_Car", "Petrol_Car", "Diesel_Car", "Diesel_LGV", "Hybrid_Car", "Petrol_LGV"}},
                  {"faretype", {"full", "free", "child", "dis", "16+"}}},
      .make_row = make_london_trip};
  for (const char* column : {"bus_scale",
                             "survey_year",
                             "travel_year",
                             "travel_month",
                             "travel_date",
                             "day_of_week",
                             "start_time_linear",
                             "age",
                             "female",
                             "driving_license",
                             "car_ownership",
                             "distance",
                             "dur_walking",
                             "dur_cycling",
                             "dur_pt_total",
                             "dur_pt_access",
                             "dur_pt_rail",
                             "dur_pt_bus",
                             "dur_pt_int_total",
                             "dur_pt_int_waiting",
                             "dur_pt_int_walking",
                             "pt_n_interchanges",
                             "dur_driving",
                             "cost_transit",
                             "cost_driving_total",
                             "cost_driving_fuel",
                             "cost_driving_con_charge",
                             "driving_traffic_percent"}) {
    example.columns.push_back({column});
  }
  if (name == "london-nested") {
    example.model.insert(example.model.find("\n[alternatives."), "lambda_motorised = 1\n");
    example.model += "\n[nests.motorised]\nlambda = \"lambda_motorised\"\nmembers = [\"pt\", \"drive\"]\n";
    example.truth.push_back(0.8);
  }
  return example;
}

}  // namespace logsum::examples
