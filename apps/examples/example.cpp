#include "apps/examples/example.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <fstream>
#include <numbers>

#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"
#include "engine/table/cells.hpp"
#include "kernels/parallel.hpp"

namespace logsum::examples {
namespace {

namespace fs = std::filesystem;

const Entry& entry_called(const std::string& name) {
  std::vector<std::string> names;
  for (const Entry& entry : catalogue()) {
    if (names.emplace_back(entry.name) == name) return entry;
  }
  refuse("{} is not an example.{} There are {}.", quote(name), suggestion(name, names), list_of(names, 30));
}

Table make_attributes(const Example& example, std::size_t first_row, std::size_t rows, std::uint64_t seed) {
  std::vector<std::vector<double>> cells(example.columns.size(), std::vector<double>(rows));
  kernels::for_each_chunk(rows, 1024, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      for (std::size_t column = 0; const double cell : example.make_row(seed, first_row + row))
        cells[column++][row] = cell;
    }
  });
  Table table(rows, "the simulated data");
  for (std::size_t column = 0; const auto& [name, texts] : example.columns) {
    std::vector<double>& own = cells[column++];
    if (texts.empty()) {
      table.add(name, std::move(own));
    } else {
      table.add(name, std::vector<std::int64_t>(own.begin(), own.end()), texts);
    }
  }
  for (const Example::Joined& joined : example.tables) table.attach(joined.name, joined.make(seed));
  return table;
}

std::string file_of(const Example& example, const Example::Joined& table) {
  return fmt::format("{}_{}_simulated.{}", example.name, table.name, table.extension);
}

}  // namespace

double Dice::normal(double mean, double deviation) {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
}

std::size_t Dice::pick(std::initializer_list<double> probabilities) {
  double left = uniform();
  return static_cast<std::size_t>(std::ranges::find_if(probabilities, [&](double p) { return (left -= p) < 0; }) -
                                  probabilities.begin());
}

double rounded(double value, int decimals) {
  double scale = 1;
  for (int digit = 0; digit < decimals; ++digit) scale *= 10;
  return std::round(value * scale) / scale;
}

const std::vector<Entry>& catalogue() {
  static const std::vector<Entry> all{
      {"london", "London mode choice, 100 parameters", make_london},
      {"london-nested", "London mode choice, nested, 101 parameters", make_london},
      {"logit", "Intercity travel, multinomial logit", make_intercity},
      {"nested", "Intercity travel, nested logit", make_intercity},
      {"cross-nested", "Intercity travel, cross-nested logit", make_intercity},
      {"boxcox", "Intercity travel, Box-Cox travel time", make_intercity},
      {"scale", "Intercity travel, a scale for each survey", make_intercity},
      {"money-space", "Intercity travel, willingness to pay", make_intercity},
      {"mixed", "Intercity travel, panel mixed logit", make_intercity},
      {"classes", "Intercity travel, two latent classes", make_mixture},
      {"hybrid", "Intercity travel, an attitude measured by three questions", make_mixture},
      {"segments", "Intercity travel, tastes by segment", make_survey},
      {"ranking", "Six phones, fully ranked", make_survey},
      {"ordered-logit", "Satisfaction on five levels, ordered logit", make_survey},
      {"ordered-probit", "Satisfaction on five levels, ordered probit", make_survey},
      {"destination", "Destination choice among 1,500 zones, from a zone table and skims", make_destination},
      {"time-use", "Hours on four pastimes and the rest of the day, MDCEV", make_time_use},
      {"many-goods", "Spending on 20 goods with prices in long data, MDCEV", make_time_use},
      {"dense", "100 continuous terms without zeros", make_shape},
      {"many-alternatives", "Sets of 500 alternatives in long data", make_shape},
      {"many-parameters", "1,000 parameters, most of them zone effects", make_shape},
      {"many-tastes", "A panel with 10 random tastes in long data", make_shape},
      {"correlated-tastes", "The same with a full Cholesky factor", make_shape},
      {"many-classes", "A panel with 8 latent classes in long data", make_shape},
      {"many-attitudes", "Three attitudes, each measured by five questions", make_mixture}};
  return all;
}

Example make(const std::string& name) { return entry_called(name).make(name); }

Model true_model(const Example& example) {
  Model model = parse_model(example.model);
  for (std::size_t index = 0; Model::Parameter & parameter : model.parameters) {
    if (example.true_members.contains(parameter.name)) {
      parameter.members = example.true_members.at(parameter.name);
    } else {
      parameter.start = example.truth[index++];
    }
  }
  return model;
}

std::string model_file(const Example& example) {
  std::vector<std::string> lines;
  boost::split(lines, example.model, [](char c) { return c == '\n'; });
  for (const Model::Parameter& parameter : true_model(example).parameters) {
    std::vector<double> values;
    for (const Model::Member& member : parameter.members) values.push_back(member.start);
    const std::string truth =
        values.empty() ? fmt::format("value {}", parameter.start) : fmt::format("values {}", fmt::join(values, ", "));
    lines[parameter.line - 1] = fmt::format("{:<44}  # true {}", lines[parameter.line - 1], truth);
  }
  *std::ranges::find(lines, "[data]") += fmt::format("\nfile = \"{}_simulated.csv\"", example.name);
  for (const Example::Joined& table : example.tables)
    *std::ranges::find(lines, "[tables." + table.name + "]") += fmt::format("\nfile = \"{}\"", file_of(example, table));
  return fmt::format("name = \"{} (SIMULATED data)\"\n\n{}", entry_called(example.name).summary,
                     fmt::join(lines, "\n"));
}

Table simulate_data(const Example& example, std::size_t first, std::size_t count, const Options& options) {
  const Table attributes = with_threads(options.threads, [&] {
    return make_attributes(example, first * example.rows_per_situation, count * example.rows_per_situation,
                           options.seed);
  });
  Options own = options;
  own.seed = mix(options.seed, first);
  return simulate(true_model(example), attributes, own);
}

fs::path write(const Example& example, const fs::path& folder, std::size_t situations, const Options& options) {
  if (situations < 1 || situations > max_rows / example.rows_per_situation) {
    refuse("--rows must be from 1 to {}.", grouped(max_rows / example.rows_per_situation));
  }
  fs::path model = folder / (example.name + ".toml");
  const std::string text = model_file(example);
  if (exists(model) && read_text(model, "model file") != text) {
    refuse("{} exists and is not the example as logsum writes it. Move it, or choose another folder.", model.string());
  }
  if (std::error_code error; !create_directories(folder, error) && error)
    refuse("Cannot make the folder {}: {}.", folder.string(), error.message());

  // Slices bound the memory. Their size is a multiple of every panel's length, so that none splits a person.
  const std::size_t slice =
      40 * std::max<std::size_t>(1, 100'000 / (example.rows_per_situation * example.columns.size()));
  OutputFile data(folder / (example.name + "_simulated.csv"));
  for (std::size_t first = 0; first < situations; first += slice) {
    write_csv(simulate_data(example, first, std::min(slice, situations - first), options), data, first == 0, options);
  }
  data.commit();
  for (const Example::Joined& joined : example.tables) {
    const Table table = joined.make(options.seed);
    const fs::path file = folder / file_of(example, joined);
    is_omx(file) ? write_omx(table, file) : write_csv(table, file, options);
  }
  write_file(model, text);
  return model;
}

}  // namespace logsum::examples
