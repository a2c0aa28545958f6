// The model file as a checked value.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "../table/read.hpp"

namespace logsum {

inline constexpr std::size_t max_parameters = 5'000;
inline constexpr std::size_t max_draws = 1'000'000;
inline constexpr std::size_t max_draw_variables = 1'000;

/// An expression or a column name, and where it was written.
struct Formula {
  std::string text;
  std::string key;       ///< Such as "alternatives.car.utility".
  std::size_t line = 0;  ///< 0 if it is not from the model file.
};

struct Model {
  struct Data {
    std::filesystem::path file;
    std::optional<Formula> choice, keep, weight, frequency;
    std::optional<Formula> situation, alternative, panel, cluster;
    std::map<std::string, std::vector<std::string>> missing;
    Dialect dialect;
  };

  struct Named {
    std::string name;
    Formula formula;
  };

  struct Parameter {
    std::string name;
    std::size_t line = 0;
    double start = 0;
    double lower = -std::numeric_limits<double>::infinity();
    double upper = std::numeric_limits<double>::infinity();
    bool fixed = false;
  };

  struct Alternative {
    std::string name;
    Formula id;
    std::optional<Formula> available, utility;
  };

  struct Nest {
    std::string name;
    Formula lambda;
    std::vector<Named> members;  ///< Each with its share.
    bool has_shares = false;
  };

  std::string source;  ///< Names the model in messages.
  std::string text;    ///< The file as it was read.
  std::string name;
  Data data;
  std::vector<Named> definitions;
  std::vector<Parameter> parameters;
  std::optional<Formula> every_alternative;
  std::vector<Alternative> alternatives;  ///< None if they are unlabelled.
  std::vector<Nest> nests;
  std::vector<Named> draws;  ///< Each with its distribution's name.
  std::size_t draws_per_person = 1000;
  std::vector<Named> derived;

  [[nodiscard]] bool is_long() const { return data.situation.has_value(); }
  [[nodiscard]] bool is_labelled() const { return !alternatives.empty(); }
  /// Selects other rows than the file does.
  void replace_keep(std::string expression) { data.keep = Formula{std::move(expression), "--keep", 0}; }
  /// Such as "model.toml, line 12".
  [[nodiscard]] std::string place(std::size_t line) const;
};

/// These throw `InputError` for any fault that can be found without the data.
Model read_model(const std::filesystem::path& file);
/// `data.file` is taken relative to `folder`.
Model parse_model(std::string text, std::string source = "the model", const std::filesystem::path& folder = {});

/// The whole of a small text file, such as a model or its results.
std::string read_text(const std::filesystem::path& file, std::string_view what);

}  // namespace logsum
