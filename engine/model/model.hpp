// The model file as a checked value, which can be changed and written back.
#pragma once

#include <cstddef>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "../table/read.hpp"

namespace logsum {

inline constexpr std::size_t max_parameters = 5'000;
inline constexpr std::size_t max_draws = 1'000'000;
inline constexpr std::size_t max_draw_variables = 1'000;
inline constexpr std::size_t max_classes = 100;

/// An expression or a column name, and where it was written.
struct Formula {
  std::string text;
  std::string key;       ///< Such as "alternatives.car.utility".
  std::size_t line = 0;  ///< For `Model::place`. 0 if it is not from the model file.

  bool operator==(const Formula&) const = default;
};

struct Model {
  struct Data {
    std::filesystem::path file;
    std::optional<Formula> keep, weight, frequency, alternative;
    std::optional<Formula> alternatives;             ///< The table whose rows they are: the zones.
    std::size_t sample = 0;                          ///< Of the zones, for each situation. 0 is all.
    std::vector<Formula> situation, panel, cluster;  ///< The columns of each id.
    /// Codes by column. Those under the empty name apply to every column.
    std::map<std::string, std::vector<std::string>> missing;
    Dialect dialect;

    bool operator==(const Data&) const = default;
  };

  struct Named {
    std::string name;
    Formula formula;

    bool operator==(const Named&) const = default;
  };

  /// A table that is joined to the data by keys.
  struct JoinedTable {
    std::string name;
    std::filesystem::path file;
    std::vector<Named> on;  ///< Each of its key columns, with the expression that it must equal.
    std::string lookup;     ///< That numbers the zones of an OMX file.
    Dialect dialect;

    bool operator==(const JoinedTable&) const = default;
  };

  /// One of a family of parameters.
  struct Member {
    std::vector<std::string> levels;  ///< One for each index.
    double start = 0;

    bool operator==(const Member&) const = default;
  };

  /// It is a family if the expressions give it indices.
  struct Parameter {
    std::string name;
    std::size_t line = 0;
    double start = 0;
    double lower = -std::numeric_limits<double>::infinity();
    double upper = std::numeric_limits<double>::infinity();
    bool fixed = false;

    std::vector<double> starts;     ///< Of a family's members in their order, in place of `start`.
    std::vector<std::string> base;  ///< The levels of a member that is fixed at its start.
    std::vector<Member> members;    ///< As an estimation found them. A prediction then refuses any other.

    bool operator==(const Parameter&) const = default;
  };

  struct Alternative {
    std::string name;
    Formula id;
    std::optional<Formula> available, utility, rank, count;
    bool is_outside = false;                   ///< It has no row in long data. Among goods, it is always consumed.
    std::map<std::string, Formula> keys = {};  ///< Those of a good, such as its amount.

    bool operator==(const Alternative&) const = default;
  };

  struct Nest {
    std::string name;
    Formula lambda;
    std::vector<Named> members;  ///< Each with its share.
    bool has_shares = false;
    std::optional<Formula> by;  ///< In place of members: the zones have a nest for each of its levels.

    bool operator==(const Nest&) const = default;
  };

  struct Choice {
    std::vector<Formula> picks;  ///< What was chosen, or several in the order of a ranking. None with ranks or counts.
    std::optional<Formula> worst;
    Alternative every;                      ///< What applies to every alternative.
    std::vector<Alternative> alternatives;  ///< Unlabelled ones are not listed.
    std::vector<Nest> nests;
    std::size_t depth = 0;                     ///< The longest ranking that an estimation found.
    std::map<std::string, Formula> keys = {};  ///< Those that all goods share, such as the budget.

    /// Whether the alternatives are goods, of which people choose how much.
    [[nodiscard]] bool has_amounts() const;

    [[nodiscard]] bool has(std::optional<Formula> Alternative::*key) const;
    [[nodiscard]] bool exists() const {
      return !picks.empty() || has(&Alternative::rank) || has(&Alternative::count) || has_amounts();
    }
    [[nodiscard]] bool is_ranking() const { return picks.size() > 1 || worst || has(&Alternative::rank); }
    [[nodiscard]] bool is_labelled() const;
    bool operator==(const Choice&) const = default;
  };

  struct Outcome {
    std::string name;
    Formula family;
    std::optional<Formula> when;
    bool is_per_person = false;
    std::map<std::string, std::vector<Formula>> keys;  ///< Those of its family.
    Choice choice;                                     ///< If its family is `logit`.

    bool operator==(const Outcome&) const = default;
  };

  struct Draw {
    std::string name;
    Formula distribution;
    bool is_per_situation = false;  ///< It varies within a person.

    bool operator==(const Draw&) const = default;
  };

  struct Classes {
    std::size_t count = 0;  ///< 0 in a model without any.
    Formula membership;

    bool operator==(const Classes&) const = default;
  };

  /// What a search may try. An estimation ignores it.
  struct Search {
    struct Thresholds {
      Formula variable;
      std::vector<double> values;

      bool operator==(const Thresholds&) const = default;
    };

    std::vector<Formula> optional;              ///< Parameters that are left out until they earn their place.
    std::optional<std::vector<Formula>> split;  ///< Those that may differ by segment. Left out, all may.
    std::vector<Formula> segments;
    std::vector<Thresholds> thresholds;
    std::size_t depth = 1;  ///< The most conditions in one segment.

    bool operator==(const Search&) const = default;
  };

  std::string source;              ///< Names the model in messages.
  std::vector<std::string> bases;  ///< The files that it extends, the nearest first.
  std::string name;
  Data data;
  std::vector<JoinedTable> tables;
  std::vector<Named> definitions;
  std::vector<Parameter> parameters;
  Choice choice;
  std::vector<Outcome> outcomes;
  std::vector<Draw> draws;
  std::optional<std::size_t> draws_per_person;  ///< Left out, there are as many as accuracy needs.
  Classes classes;
  std::vector<Named> derived;
  std::map<std::string, std::string> labels;  ///< What tables call a parameter or a derived value.
  std::optional<Search> search;

  /// The file as it was read, and the model that it gave.
  struct Original;
  std::shared_ptr<const Original> original;

  [[nodiscard]] bool is_long() const { return !data.situation.empty(); }
  /// Selects other rows than the file does.
  void replace_keep(std::string expression) { data.keep = Formula{std::move(expression), "--keep", 0}; }
  /// Refuses a name that no `[tables.NAME]` has.
  JoinedTable& table_called(std::string_view wanted);

  /// Such as "model.toml, line 12".
  [[nodiscard]] std::string place(std::size_t line) const;
  bool operator==(const Model&) const = default;
};

/// These throw `InputError` for any fault that can be found without the data.
Model read_model(const std::filesystem::path& file);
/// `data.file` and `extends` are taken relative to `folder`.
Model parse_model(std::string text, std::string source = "the model", const std::filesystem::path& folder = {});

/// The model with this many latent classes. One that had none gets a constant for each.
Model with_classes(Model model, std::size_t count);

/// A model file that stands alone and gives this model, with `data.file` relative to the working directory.
std::string to_toml(const Model& model);

/// The whole of a small text file, such as a model or its results.
std::string read_text(const std::filesystem::path& file, std::string_view what);

}  // namespace logsum
