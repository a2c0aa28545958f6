#include "engine/prediction/trips.hpp"

#include <algorithm>
#include <map>

#include "engine/model/joins.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

using Texts = std::vector<std::string>;

/// Nothing unless all are numbers.
std::optional<std::vector<double>> as_numbers(const Texts& texts) {
  std::vector<double> numbers;
  for (const std::string& text : texts) numbers.push_back(exact_number(text).value_or(NAN));
  return std::ranges::any_of(numbers, [](double number) { return std::isnan(number); }) ? std::nullopt
                                                                                        : std::optional(numbers);
}

/// The shares in the order of the zones' table.
std::vector<std::uint32_t> destinations_of(const Applied& applied) {
  std::vector<std::uint32_t> shares(applied.names(0).size());
  const Zones* zones = applied.design().components()[0].situations().zones.get();
  for (std::uint32_t share = 0; share < shares.size(); ++share)
    shares[zones != nullptr ? zones->rows()[share] : share] = share;
  return shares;
}

/// The segment of each row of a square matrix, if every origin is a destination and those are numbered.
std::optional<std::vector<std::uint32_t>> rows_of_square(const Texts& origins, const Texts& destinations) {
  if (!as_numbers(destinations)) return std::nullopt;
  std::map<std::string, std::uint32_t> segments;
  for (const std::string& origin : origins) segments.emplace(origin, segments.size());
  std::vector<std::uint32_t> rows;
  for (const std::string& zone : destinations) {
    const auto found = segments.extract(zone);
    rows.push_back(found ? found.mapped() : Situations::none);
  }
  return segments.empty() ? std::optional(rows) : std::nullopt;
}

Table list_pairs(const Texts& origins, const Texts& destinations) {
  Table table(origins.size() * destinations.size());
  const auto add = [&](const char* name, const Texts& texts, const auto& position) {
    const std::vector<double> cells = table.cells_for(texts);
    table.replace(name, kernels::tabulate(table.rows(), [&](std::size_t row) { return cells[position(row)]; }));
  };
  add("origin", origins, [&](std::size_t row) { return row / destinations.size(); });
  add("destination", destinations, [&](std::size_t row) { return row % destinations.size(); });
  return table;
}

void tabulate_origins(const Texts& origins, const Forecast& forecast, double scale, const std::string& prefix,
                      Prediction& prediction) {
  Table& table = prediction.origins ? *prediction.origins : prediction.origins.emplace(origins.size());
  if (table.columns().empty()) table.replace("origin", table.cells_for(origins));
  const auto add = [&](const std::string& name, const auto& value) {
    table.add(name,
              kernels::tabulate(origins.size(), [&](std::size_t origin) { return value(forecast.segments[origin]); }));
  };
  add(prefix + "trips", [&](const Forecast::Sums& sums) { return scale * sums.weight; });
  add(prefix + "logsum",
      [&](const Forecast::Sums& sums) { return sums.values[forecast.quantities.logsum()] / sums.weight; });
}

}  // namespace

Formula default_origin(const Model& model, const Formulas& formulas) {
  for (const Formulas::Join& join : formulas.joins) {
    for (std::size_t key = 0; join.side == Formulas::pairs && key < join.keys.size(); ++key) {
      if (side_of(formulas, formulas.graph, {&join.keys[key], 1}) == Formulas::trips)
        return model.tables[join.table].on[key].formula;
    }
  }
  refuse("A trip table needs --origin, because the model has no table that goes by origin and alternative.");
}

void tabulate_trips(const Applied& applied, const Forecast& forecast, const std::string& prefix,
                    Prediction& prediction) {
  const Observations& all = applied.design().observations();
  const Texts& origins = all.segments.names;
  const std::vector<std::uint32_t> shares = destinations_of(applied);
  Texts destinations;
  for (const std::uint32_t share : shares) destinations.push_back(applied.names(0).all()[share]);
  const auto square = rows_of_square(origins, destinations);
  if (!prediction.trips) {
    const std::vector<double> zones = as_numbers(destinations).value_or(std::vector<double>());
    prediction.trips = square ? Table({zones, zones}) : list_pairs(origins, destinations);
  }
  prediction.trips->add(prefix + "trips", kernels::tabulate(prediction.trips->rows(), [&](std::size_t row) {
                          const std::size_t origin = square ? (*square)[row / shares.size()] : row / shares.size();
                          if (origin == Situations::none) return 0.0;
                          return forecast.segments[origin].values[shares[row % shares.size()]] / all.weight_scale;
                        }));
  tabulate_origins(origins, forecast, 1 / all.weight_scale, prefix, prediction);
}

}  // namespace logsum
