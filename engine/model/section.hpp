// The tables of a model file and of those that it extends, read with messages that name the line and the key.
#pragma once

#include <toml++/toml.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace logsum {

/// Lines are counted on through the files that a model extends, this many to a file.
inline constexpr std::size_t lines_per_file = 100'000'000;

/// A value and its dotted key.
class Entry {
 public:
  struct Layer {
    const toml::node* node;
    std::size_t file;  ///< 0 is the model's own, 1 the one that it extends, and so on.
  };

  /// The first layer's value counts. If it is a table, those below it add the keys that it lacks.
  Entry(const Model& model, std::vector<Layer> layers, std::string name, std::string key)
      : model_(&model), layers_(std::move(layers)), name_(std::move(name)), key_(std::move(key)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] std::size_t file() const { return layers_[0].file; }
  [[nodiscard]] std::size_t line() const { return file() * lines_per_file + node().source().begin.line; }
  [[nodiscard]] bool is_table() const { return node().is_table(); }
  [[nodiscard]] bool is_list() const { return node().is_array(); }
  [[noreturn]] void fail(std::string_view problem) const;

  /// Without the layers below: for a table that replaces theirs as a whole.
  [[nodiscard]] Entry alone() const { return {*model_, {layers_[0]}, name_, key_}; }

  /// The entries of a table in the files' order, those of an extended file first.
  [[nodiscard]] std::vector<Entry> entries() const;
  /// Those of the table under a key, if there is one.
  [[nodiscard]] std::vector<Entry> entries(std::string_view key) const;
  /// Refuses any other key.
  void allow_only(const std::vector<std::string>& keys) const;
  [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
  [[nodiscard]] Entry require(std::string_view key, std::string_view purpose) const;
  /// The items of an array, or else the value itself.
  [[nodiscard]] std::vector<Entry> items() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  /// A whole number from 1 to `most`.
  [[nodiscard]] std::size_t count(std::size_t most) const;
  [[nodiscard]] bool boolean() const;
  /// Text, a number, a date, true or false.
  [[nodiscard]] Formula formula() const;
  [[nodiscard]] std::optional<Formula> formula(std::string_view key) const;
  /// One, or a list that is not empty. None if the key is not given.
  [[nodiscard]] std::vector<Formula> formulas(std::string_view key) const;

 private:
  [[nodiscard]] const toml::node& node() const { return *layers_[0].node; }
  /// The layers that are tables, down to the first that is not.
  [[nodiscard]] std::span<const Layer> tables() const;

  const Model* model_;
  std::vector<Layer> layers_;
  std::string name_;
  std::string key_;
};

}  // namespace logsum
