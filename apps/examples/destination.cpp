// Shopping trips in a made-up region, whose zones are denser towards its centre.
#include <numbers>
#include <numeric>

#include "apps/examples/example.hpp"
#include "kernels/parallel.hpp"

namespace logsum::examples {
namespace {

constexpr const char* destination_model = R"toml([data]
choice = "destination"
alternatives = "zones"

[tables.zones]
on = { zone = "alternative" }

[tables.skims]
on = { origin = "home", destination = "alternative" }

[parameters]
b_time = 0
b_time_no_car = 0
b_log_km = 0
b_same_zone = 0
b_parking = 0
b_size = 1
other_jobs = 0

[every_alternative]
utility = """
    (b_time + b_time_no_car * (cars == 0)) * skims.minutes
  + b_log_km * log(skims.km)
  + b_same_zone * (alternative == home)
  + b_parking * zones.parking * (cars > 0)
  + b_size * log(zones.retail_jobs + exp(other_jobs) * zones.other_jobs)
"""
)toml";

constexpr double region_radius = 25;  // In km.

struct Place {
  double x;
  double y;
};

Place place_of(std::uint64_t seed, std::size_t zone) {
  Dice dice(seed, "place", zone);
  const double distance = region_radius * std::pow(dice.uniform(), 0.7);
  const double angle = dice.uniform(0, 2 * std::numbers::pi);
  return {distance * std::cos(angle), distance * std::sin(angle)};
}

Table make_zones(std::size_t count, std::uint64_t seed) {
  Table zones(count, "the simulated zones");
  const auto add = [&](const char* name, const auto& value) {
    zones.add(name, kernels::tabulate(count, [&](std::size_t zone) -> double {
                return value(zone, Dice(seed, name, zone), place_of(seed, zone));
              }));
  };
  add("zone", [](std::size_t zone, Dice /*dice*/, Place /*place*/) { return zone + 1; });
  add("district", [](std::size_t /*zone*/, Dice /*dice*/, Place place) {
    return std::floor(6 * std::atan2(place.y, place.x) / std::numbers::pi) +
           (std::hypot(place.x, place.y) < region_radius / 2 ? 7 : 19);
  });
  add("retail_jobs",
      [](std::size_t /*zone*/, Dice dice, Place /*place*/) { return std::floor(dice.lognormal(3, 1.4)); });
  add("other_jobs", [](std::size_t /*zone*/, Dice dice, Place /*place*/) { return std::ceil(dice.lognormal(5, 1)); });
  add("parking", [](std::size_t /*zone*/, Dice dice, Place place) {
    return rounded(std::max(0.0, dice.normal(4 - std::hypot(place.x, place.y) / 3, 1)), 1);
  });
  return zones;
}

Table make_skims(std::size_t count, std::uint64_t seed) {
  std::vector<double> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 1.0);
  const auto places = kernels::tabulate(count, [&](std::size_t zone) { return place_of(seed, zone); });
  Table skims({numbers, numbers}, "the simulated skims");
  auto km = kernels::tabulate(skims.rows(), [&](std::size_t pair) {
    const Place from = places[pair / count];
    const Place to = places[pair % count];
    return rounded(0.4 + 1.25 * std::sqrt((from.x - to.x) * (from.x - to.x) + (from.y - to.y) * (from.y - to.y)), 2);
  });
  skims.add("minutes", kernels::tabulate(skims.rows(), [&](std::size_t pair) {
              return rounded(3 + km[pair] * (1.2 + 0.8 * unit_fraction(mix(seed, pair))), 1);
            }));
  skims.add("km", std::move(km));
  return skims;
}

}  // namespace

Example make_destination(std::size_t zones) {
  Example example{.name = "destination",
                  .model = destination_model,
                  .truth = {-0.06, -0.05, -0.9, 0.5, -0.2, 0.85, -2},
                  .situations = 20'000};
  example.columns = {{"home"}, {"cars"}, {"destination"}};
  example.make_row = [zones](std::uint64_t seed, std::size_t row) {
    Dice dice(seed, "trip", row);
    const double home = 1 + std::floor(dice.uniform() * static_cast<double>(zones));
    return std::vector<double>{home, static_cast<double>(dice.pick({0.25, 0.5})), 0};
  };
  example.tables = {{"zones", "csv", std::bind_front(make_zones, zones)},
                    {"skims", "omx", std::bind_front(make_skims, zones)}};
  return example;
}

Example make_destination(const std::string& /*name*/) { return make_destination(1500); }

}  // namespace logsum::examples
