#include "tests/region.hpp"

#include <fmt/ranges.h>

namespace logsum::testing {
namespace {

constexpr std::size_t districts = 3;

std::string common_text(const Region::Model& model, std::string_view keys) {
  return fmt::format("[data]\n{}\n{}\n[parameters]\n{}\n[every_alternative]\navailable = '{}'\nutility = '{}'\n{}\n",
                     keys, model.keys, model.parameters, model.available, model.utility, model.rest);
}

}  // namespace

Region::Region(std::size_t zone_count, std::size_t trip_count) {
  const auto id = [](std::size_t zone) { return 10 * static_cast<double>(zone + 1); };
  const std::size_t homes = std::min<std::size_t>(zone_count, 14);
  for (std::size_t zone = 0; zone < zone_count; ++zone) {
    Dice dice(1, "zone", zone);
    zones["zone"].push_back(id(zone));
    zones["shops"].push_back(zone % 7 == 3 ? 0 : dice.uniform(1, 9));
    zones["offices"].push_back(dice.uniform(1, 9));
    zones["district"].push_back(static_cast<double>(zone % districts));
  }
  for (std::size_t pair = 0; pair < homes * zone_count; ++pair) {
    skims["origin"].push_back(id(pair / zone_count));
    skims["destination"].push_back(id(pair % zone_count));
    skims["time"].push_back(Dice(1, "time", pair).uniform(0.5, 4));
  }
  for (std::size_t trip = 0; trip < trip_count; ++trip) {
    Dice dice(1, "trip", trip);
    const std::size_t person = trip / 3;
    const std::size_t home = mix(1, person) % homes;
    std::pair<double, std::size_t> best{-HUGE_VAL, 0};
    for (std::size_t zone = 0; zone < zone_count; ++zone) {
      const double utility = std::log(zones["shops"][zone]) - skims["time"][home * zone_count + zone];
      best = std::max(best, {utility - std::log(-std::log(dice.uniform())), zone});
    }
    const Columns::mapped_type cells{id(home),
                                     id(best.second),
                                     static_cast<double>(person % 2),
                                     dice.uniform(1, 3),
                                     static_cast<double>(person),
                                     static_cast<double>(trip % 13),
                                     static_cast<double>(1 + person % 3)};
    for (std::size_t column = 0; const char* name : {"home", "to", "rich", "income", "person", "day", "w"})
      trips[name].push_back(cells[column++]);
  }
}

Table Region::tables() const {
  Table table = table_of(trips);
  table.attach("zones", table_of(zones));
  table.attach("skims", table_of(skims));
  return table;
}

Table Region::long_table() const {
  Columns all;
  const std::vector<double>& ids = zones.at("zone");
  for (std::size_t trip = 0; trip < trips.at("to").size(); ++trip) {
    const auto home = static_cast<std::size_t>(trips.at("home")[trip] / 10 - 1);
    for (std::size_t zone = 0; zone < ids.size(); ++zone) {
      for (const auto& [name, cells] : trips) all[name].push_back(cells[trip]);
      for (const auto& [name, cells] : zones) all["zones." + name].push_back(cells[zone]);
      all["skims.time"].push_back(skims.at("time")[home * ids.size() + zone]);
      all["trip"].push_back(static_cast<double>(trip));
    }
  }
  return table_of(all);
}

std::string Region::with_tables(const Model& model) {
  return common_text(model, "choice = 'to'\nalternatives = 'zones'") +
         "[tables.skims]\non = { origin = 'home', destination = 'alternative' }\n[tables.zones]\non = { zone = "
         "'alternative' }\n" +
         (model.lambda.empty()
              ? ""
              : "[nests.n]\nby = 'zones.district'\nlambda = '" + replaced(model.lambda, "#", "zones.district") + "'");
}

std::string Region::with_long_data(const Model& model, bool is_named) const {
  std::string text = common_text(model, "choice = 'to == zones.zone'\nsituation = 'trip'\nalternative = 'zones.zone'");
  std::vector<std::vector<std::string>> members(districts);
  for (std::size_t zone = 0; is_named && zone < zones.at("zone").size(); ++zone) {
    text += fmt::format("[alternatives.{}]\n", zones.at("zone")[zone]);
    members[zone % districts].push_back(fmt::format("'{}'", zones.at("zone")[zone]));
  }
  for (std::size_t district = 0; !model.lambda.empty() && district < districts; ++district)
    text += fmt::format("[nests.n{}]\nlambda = '{}'\nmembers = [{}]\n", district,
                        replaced(model.lambda, "#", std::to_string(district)), fmt::join(members[district], ", "));
  return text;
}

}  // namespace logsum::testing
