// One table of the model file, read with messages that name the line and the key.
#pragma once

#include <toml++/toml.h>

#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "engine/model/model.hpp"

namespace logsum {

/// A value and its dotted key.
class Entry {
 public:
  Entry(const Model& model, const toml::node& node, std::string name, std::string key)
      : model_(&model), node_(&node), name_(std::move(name)), key_(std::move(key)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::size_t line() const { return node_->source().begin.line; }
  [[nodiscard]] bool is_table() const { return node_->is_table(); }
  [[noreturn]] void fail(std::string_view problem) const;

  /// The entries of a table in the file's order.
  [[nodiscard]] std::vector<Entry> entries() const;
  /// Refuses any other key.
  void allow_only(std::initializer_list<const char*> keys) const;
  [[nodiscard]] std::optional<Entry> find(std::string_view key) const;
  [[nodiscard]] Entry require(std::string_view key, std::string_view purpose) const;
  /// The items of an array, or else the value itself.
  [[nodiscard]] std::vector<Entry> items() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] bool boolean() const;
  /// Text, a number, true or false.
  [[nodiscard]] Formula formula() const;
  [[nodiscard]] std::optional<Formula> formula(std::string_view key) const;

 private:
  [[nodiscard]] const toml::table& table() const;
  [[nodiscard]] Entry child(std::string_view name, const toml::node& node) const;

  const Model* model_;
  const toml::node* node_;
  std::string name_;
  std::string key_;
};

}  // namespace logsum
