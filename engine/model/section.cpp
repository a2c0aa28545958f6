#include "engine/model/section.hpp"

#include <algorithm>
#include <cmath>

#include "engine/support/text.hpp"

namespace logsum {

void Entry::fail(std::string_view problem) const {
  if (key_.empty()) refuse("{} {}", model_->source, problem);
  refuse("{}: {} {}", model_->place(line()), key_, problem);
}

const toml::table& Entry::table() const {
  if (!is_table()) fail(fmt::format("must be a table: a [{}] section, or {{ key = value }}.", key_));
  return *node_->as_table();
}

Entry Entry::child(std::string_view name, const toml::node& node) const {
  return {*model_, node, std::string(name), key_.empty() ? std::string(name) : fmt::format("{}.{}", key_, name)};
}

std::vector<Entry> Entry::entries() const {
  std::vector<Entry> all;
  for (const auto& [name, node] : table()) all.push_back(child(name.str(), node));
  std::ranges::sort(all,
                    [](const Entry& a, const Entry& b) { return a.node_->source().begin < b.node_->source().begin; });
  return all;
}

void Entry::allow_only(std::initializer_list<const char*> keys) const {
  const std::vector<std::string> known(keys.begin(), keys.end());
  for (const Entry& entry : entries()) {
    if (std::ranges::find(known, entry.name()) != known.end()) continue;
    entry.fail(fmt::format("is not a known key.{} The keys here are {}.", suggestion(entry.name(), known),
                           list_of(known, 20)));
  }
}

std::optional<Entry> Entry::find(std::string_view key) const {
  const toml::node* node = table().get(key);
  return node == nullptr ? std::nullopt : std::optional(child(key, *node));
}

Entry Entry::require(std::string_view key, std::string_view purpose) const {
  std::optional<Entry> entry = find(key);
  if (!entry) fail(fmt::format("needs the key '{}': {}.", key, purpose));
  return *entry;
}

std::vector<Entry> Entry::items() const {
  if (!node_->is_array()) return {*this};
  std::vector<Entry> all;
  for (const toml::node& item : *node_->as_array()) all.emplace_back(*model_, item, name_, key_);
  return all;
}

std::string Entry::text() const {
  if (!node_->is_string()) fail("must be text in quotes.");
  return node_->as_string()->get();
}

double Entry::number() const {
  const std::optional<double> value = node_->is_number() ? node_->value<double>() : std::nullopt;
  if (!value || std::isnan(*value)) fail("must be a number, without quotes.");
  return *value;
}

bool Entry::boolean() const {
  if (!node_->is_boolean()) fail("must be true or false.");
  return node_->as_boolean()->get();
}

Formula Entry::formula() const {
  if (node_->is_boolean()) return {boolean() ? "1" : "0", key_, line()};
  if (node_->is_integer()) return {std::to_string(node_->as_integer()->get()), key_, line()};
  if (node_->is_number()) return {fmt::format("{}", number()), key_, line()};
  // Counted back from its end, because TOML drops the line break that follows an opening """.
  Formula formula{text(), key_, node_->source().end.line};
  const auto breaks = static_cast<std::size_t>(std::ranges::count(formula.text, '\n'));
  formula.line -= std::min(breaks, formula.line - line());
  return formula;
}

std::optional<Formula> Entry::formula(std::string_view key) const {
  const std::optional<Entry> entry = find(key);
  return entry ? std::optional(entry->formula()) : std::nullopt;
}

}  // namespace logsum
