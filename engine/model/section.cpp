#include "engine/model/section.hpp"

#include <algorithm>
#include <cmath>

#include "engine/support/text.hpp"

namespace logsum {

void Entry::fail(std::string_view problem) const {
  if (key_.empty()) refuse("{} {}", model_->source, problem);
  refuse("{}: {} {}", model_->place(line()), key_, problem);
}

std::span<const Entry::Layer> Entry::tables() const {
  if (!is_table()) fail(fmt::format("must be a table: a [{}] section, or {{ key = value }}.", key_));
  return {layers_.begin(), std::ranges::find_if(layers_, [](const Layer& layer) { return !layer.node->is_table(); })};
}

std::vector<Entry> Entry::entries() const {
  std::vector<Entry> all;
  const std::span<const Layer> layers = tables();
  for (std::size_t depth = layers.size(); depth-- > 0;) {
    std::vector<std::pair<toml::source_position, std::string_view>> names;
    for (const auto& [name, value] : *layers[depth].node->as_table())
      names.emplace_back(value.source().begin, name.str());
    std::sort(names.begin(), names.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
    for (const auto& named : names) {
      const auto has_it = [&](const Layer& layer) { return layer.node->as_table()->contains(named.second); };
      if (std::ranges::none_of(layers.subspan(depth + 1), has_it)) all.push_back(require(named.second, ""));
    }
  }
  return all;
}

std::vector<Entry> Entry::entries(std::string_view key) const {
  const std::optional<Entry> section = find(key);
  return section ? section->entries() : std::vector<Entry>{};
}

void Entry::allow_only(const std::vector<std::string>& keys) const {
  for (const Entry& entry : entries()) {
    if (std::ranges::count(keys, entry.name()) > 0) continue;
    entry.fail(
        fmt::format("is not a known key.{} The keys here are {}.", suggestion(entry.name(), keys), list_of(keys, 20)));
  }
}

std::optional<Entry> Entry::find(std::string_view key) const {
  std::vector<Layer> found;
  for (const Layer& layer : tables()) {
    if (const toml::node* value = layer.node->as_table()->get(key)) found.push_back({value, layer.file});
  }
  if (found.empty()) return std::nullopt;
  return Entry(*model_, std::move(found), std::string(key),
               key_.empty() ? std::string(key) : fmt::format("{}.{}", key_, key));
}

Entry Entry::require(std::string_view key, std::string_view purpose) const {
  std::optional<Entry> entry = find(key);
  if (!entry) fail(fmt::format("needs the key '{}': {}.", key, purpose));
  return *entry;
}

std::vector<Entry> Entry::items() const {
  if (!node().is_array()) return {*this};
  std::vector<Entry> all;
  for (const toml::node& item : *node().as_array()) all.push_back({*model_, {{&item, file()}}, name_, key_});
  return all;
}

std::string Entry::text() const {
  if (!node().is_string()) fail("must be text in quotes.");
  return node().as_string()->get();
}

double Entry::number() const {
  if (node().is_integer()) return static_cast<double>(node().as_integer()->get());
  const std::optional<double> value = node().value_exact<double>();
  if (!value || std::isnan(*value)) fail("must be a number, without quotes.");
  return *value;
}

std::size_t Entry::count(std::size_t most) const {
  const double value = number();
  if (value < 1 || value > static_cast<double>(most) || value != std::floor(value))
    fail(fmt::format("must be a whole number from 1 to {}.", grouped(most)));
  return static_cast<std::size_t>(value);
}

bool Entry::boolean() const {
  if (!node().is_boolean()) fail("must be true or false.");
  return node().as_boolean()->get();
}

Formula Entry::formula() const {
  if (node().is_boolean()) return {boolean() ? "1" : "0", key_, line()};
  if (node().is_integer()) return {std::to_string(node().as_integer()->get()), key_, line()};
  if (node().is_number()) return {fmt::format("{}", number()), key_, line()};
  if (const auto* date = node().as_date())
    return {fmt::format("{:04}-{:02}-{:02}", (*date)->year, (*date)->month, (*date)->day), key_, line()};
  // Counted back from its end, because TOML drops the line break that follows an opening """.
  Formula formula{text(), key_, file() * lines_per_file + node().source().end.line};
  const auto breaks = static_cast<std::size_t>(std::ranges::count(formula.text, '\n'));
  formula.line -= std::min(breaks, formula.line - line());
  return formula;
}

std::optional<Formula> Entry::formula(std::string_view key) const {
  const std::optional<Entry> entry = find(key);
  return entry ? std::optional(entry->formula()) : std::nullopt;
}

std::vector<Formula> Entry::formulas(std::string_view key) const {
  const std::optional<Entry> entry = find(key);
  if (!entry) return {};
  std::vector<Formula> all;
  for (const Entry& item : entry->items()) all.push_back(item.formula());
  if (all.empty()) entry->fail("is an empty list.");
  return all;
}

}  // namespace logsum
