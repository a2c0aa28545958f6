// Ready models with simulated data: one for each family, and the shapes that the benchmarks time.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "engine/logsum.hpp"
#include "engine/support/hash.hpp"

namespace logsum::examples {

/// Random numbers that depend only on a seed and on what they are for, so that rows can be made in any order.
class Dice {
 public:
  Dice(std::uint64_t seed, std::string_view purpose, std::size_t index) : state_(mix(mix(seed, purpose), index)) {}

  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * unit_fraction(state_ = mix(state_, 0));
  }
  double normal(double mean = 0, double deviation = 1);
  double lognormal(double mean, double deviation) { return std::exp(normal(mean, deviation)); }
  /// 1 or 0.
  double chance(double probability) { return uniform() < probability ? 1 : 0; }
  /// A position among the probabilities, or the one after them with the rest.
  std::size_t pick(std::initializer_list<double> probabilities);

 private:
  std::uint64_t state_;
};

double rounded(double value, int decimals);

struct Example {
  struct Column {
    std::string name;
    std::vector<std::string> texts = {};  ///< If any, its cells are positions among them.
  };

  /// One of the model's `[tables]`.
  struct Joined {
    std::string name;
    std::string extension;
    std::function<Table(std::uint64_t seed)> make;
  };

  std::string name;
  std::string model;          ///< The model file, without a name and a data file.
  std::vector<double> truth;  ///< Of the parameters that are not families, in order.
  std::map<std::string, std::vector<Model::Member>> true_members;
  std::size_t situations = 0;  ///< By default.
  std::size_t rows_per_situation = 1;
  std::vector<Column> columns;  ///< The choice's is left to the simulation.
  std::function<std::vector<double>(std::uint64_t seed, std::size_t row)> make_row;
  std::vector<Joined> tables;
};

struct Entry {
  std::string name;
  std::string summary;
  Example (*make)(const std::string& name);
};

const std::vector<Entry>& catalogue();
Example make(const std::string& name);

/// The model at its true values.
Model true_model(const Example& example);
/// The whole model file, with the true values in comments.
std::string model_file(const Example& example);
/// `count` situations from `first` on, with choices drawn at the true values.
Table simulate_data(const Example& example, std::size_t first, std::size_t count, const Options& options = {});
/// Writes the model and its data, and returns the model's path. It overwrites only its own earlier output.
std::filesystem::path write(const Example& example, const std::filesystem::path& folder, std::size_t situations,
                            const Options& options = {});

Example make_london(const std::string& name);
Example make_intercity(const std::string& name);
Example make_survey(const std::string& name);
Example make_mixture(const std::string& name);
Example make_destination(const std::string& name);
Example make_time_use(const std::string& name);

/// The same with another number of zones.
Example make_destination(std::size_t zones);

Example make_shape(const std::string& name);

}  // namespace logsum::examples
