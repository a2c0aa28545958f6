// Writing a model back as a model file.
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <sstream>

#include "engine/families/goods.hpp"
#include "engine/model/original.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

std::string in_quotes(const std::string& text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
  return std::move(out).str();
}

/// A text of several lines keeps them.
std::string in_lines(const std::string& text) {
  if (text.find('\n') == std::string::npos) return in_quotes(text);
  std::vector<std::string> lines;
  boost::split(lines, text, [](char c) { return c == '\n'; });
  for (std::string& line : lines) {
    line = in_quotes(line);
    line = line.substr(1, line.size() - 2);
  }
  return fmt::format("\"\"\"\n{}\"\"\"", fmt::join(lines, "\n"));
}

std::string key(const std::string& name) {
  const auto is_bare = [](char c) { return c > 0 && (std::isalnum(c) != 0 || c == '_' || c == '-'); };
  return !name.empty() && std::ranges::all_of(name, is_bare) ? name : in_quotes(name);
}

std::string written(const std::string& text) { return in_quotes(text); }
std::string written(const Formula& formula) { return in_lines(formula.text); }
std::string written(double number) {
  return std::abs(number) < 1e15 ? fmt::format("{}", number) : fmt::format("{:.16e}", number);
}

template <class Item>
std::string written(const std::vector<Item>& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), [](const Item& item) { return written(item); });
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string inline_table(const std::vector<std::string>& pairs) {
  return fmt::format("{{ {} }}", fmt::join(pairs, ", "));
}

std::string written(const Model::Parameter& parameter) {
  std::vector<double> starts = parameter.starts;
  if (!parameter.members.empty()) starts.clear();
  for (const Model::Member& member : parameter.members) starts.push_back(member.start);
  std::vector<std::string> pairs{"start = " + (starts.empty() ? written(parameter.start) : written(starts))};
  if (std::isfinite(parameter.lower) || std::isfinite(parameter.upper)) {
    pairs.push_back("lower = " + written(parameter.lower));
    pairs.push_back("upper = " + written(parameter.upper));
  }
  if (parameter.fixed) pairs.emplace_back("fixed = true");
  if (!parameter.base.empty()) pairs.push_back("base = " + written(parameter.base));
  return inline_table(pairs);
}

class Writer {
 public:
  explicit Writer(const Model& model) : model_(model) {}

  std::string write() {
    put("name", model_.name);
    write_data();
    for (const Model::JoinedTable& table : model_.tables) write_table(table);
    write_named("definitions", model_.definitions);
    open("parameters");
    for (const Model::Parameter& parameter : model_.parameters) write_parameter(parameter);
    write_choice("", model_.choice);
    for (const Model::Outcome& outcome : model_.outcomes) write_outcome(outcome);
    write_mixture();
    write_named("derived", model_.derived);
    if (!model_.labels.empty()) open("labels");
    for (const auto& [name, label] : model_.labels) put_written(name, written(label));
    if (model_.search) write_search(*model_.search);
    return std::move(text_);
  }

 private:
  void open(const std::string& section) { text_ += fmt::format("\n[{}]\n", section); }
  void put_written(const std::string& name, const std::string& value) {
    text_ += fmt::format("{} = {}\n", key(name), value);
  }

  void put(const std::string& name, const std::string& text) {
    if (!text.empty()) put_written(name, in_quotes(text));
  }
  void put(const std::string& name, const std::optional<Formula>& formula) {
    if (formula) put_written(name, written(*formula));
  }
  void put(const std::string& name, const std::vector<Formula>& formulas) {
    if (!formulas.empty()) put_written(name, formulas.size() == 1 ? written(formulas[0]) : written(formulas));
  }

  void write_named(const std::string& section, const std::vector<Model::Named>& all) {
    if (!all.empty()) open(section);
    for (const auto& [name, formula] : all) put_written(name, written(formula));
  }

  void write_mixture() {
    if (!model_.draws.empty()) open("draws");
    for (const auto& [name, distribution, is_per_situation] : model_.draws) {
      const std::string plain = written(distribution);
      put_written(name, is_per_situation ? inline_table({"distribution = " + plain, R"(per = "situation")"}) : plain);
    }
    if (model_.draws_per_person) {
      open("simulation");
      put_written("draws", std::to_string(*model_.draws_per_person));
    }
    if (model_.classes.count == 0) return;
    open("classes");
    put_written("count", std::to_string(model_.classes.count));
    put_written("membership", written(model_.classes.membership));
  }

  void write_file(const std::filesystem::path& file, const Dialect& dialect) {
    if (decode_utf8(file.string())) put("file", file.string());
    if (dialect.separator) put("separator", std::string(1, *dialect.separator));
    if (dialect.decimal) put("decimal", std::string(1, *dialect.decimal));
    put("encoding", dialect.encoding);
  }

  void write_table(const Model::JoinedTable& table) {
    open("tables." + key(table.name));
    write_file(table.file, table.dialect);
    put("lookup", table.lookup);
    std::vector<std::string> keys;
    for (const auto& [column, formula] : table.on) keys.push_back(key(column) + " = " + written(formula));
    put_written("on", inline_table(keys));
  }

  void write_search(const Model::Search& search) {
    open("search");
    put_written("optional", written(search.optional));
    if (search.split) put_written("split", written(*search.split));
    put_written("segments", written(search.segments));
    put_written("depth", std::to_string(search.depth));
    if (!search.thresholds.empty()) open("search.thresholds");
    for (const auto& [variable, values] : search.thresholds) put_written(variable.text, written(values));
  }

  void write_data() {
    const Model::Data& data = model_.data;
    open("data");
    write_file(data.file, data.dialect);
    put("choice", model_.choice.picks);
    put("worst", model_.choice.worst);
    put("keep", data.keep);
    put("situation", data.situation);
    put("alternative", data.alternative);
    put("weight", data.weight);
    put("frequency", data.frequency);
    put("panel", data.panel);
    put("cluster", data.cluster);
    put("alternatives", data.alternatives);
    if (data.sample > 0) put_written("sample", std::to_string(data.sample));
    std::vector<std::string> codes;
    for (const auto& [column, own] : data.missing) codes.push_back(key(column) + " = " + written(own));
    const bool is_one_list = codes.size() == 1 && data.missing.contains("");
    if (!codes.empty()) put_written("missing", is_one_list ? written(data.missing.at("")) : inline_table(codes));
  }

  /// A nest's λ and a member's share have bounds by default, so the lack of any is spelt out.
  void write_parameter(const Model::Parameter& parameter) {
    const bool is_plain = parameter == Model::Parameter{parameter.name, parameter.line, parameter.start};
    const bool is_unbounded = std::isinf(parameter.lower) && std::isinf(parameter.upper) && !parameter.fixed;
    std::string value = is_plain ? written(parameter.start) : written(parameter);
    if (is_unbounded && std::isfinite(default_parameter(model_, parameter.name).upper))
      value = written(parameter).insert(2, "lower = -inf, upper = inf, ");
    put_written(parameter.name, value);
  }

  void write_alternative(const Model::Alternative& alternative) {
    if (alternative.id.text != alternative.name) put("id", alternative.id);
    if (alternative.is_outside) put_written("outside", "true");
    put("available", alternative.available);
    put("rank", alternative.rank);
    put("count", alternative.count);
    for (const auto& [name, formula] : alternative.keys) put(name, formula);
    put("utility", alternative.utility);
  }

  void write_choice(const std::string& prefix, const Model::Choice& choice) {
    if (!choice.keys.empty()) open(goods_family().name);
    for (const auto& [name, formula] : choice.keys) put(name, formula);
    if (choice.every != Model::Alternative{}) open(prefix + "every_alternative");
    write_alternative(choice.every);
    for (const Model::Alternative& alternative : choice.alternatives) {
      open(prefix + "alternatives." + key(alternative.name));
      write_alternative(alternative);
    }
    for (const Model::Nest& nest : choice.nests) {
      open(prefix + "nests." + key(nest.name));
      put("lambda", nest.lambda);
      put("by", nest.by);
      if (nest.by) continue;
      std::vector<std::string> members;
      for (const auto& [name, share] : nest.members)
        members.push_back(nest.has_shares ? key(name) + " = " + written(share) : name);
      put_written("members", nest.has_shares ? inline_table(members) : written(members));
    }
  }

  void write_outcome(const Model::Outcome& outcome) {
    const std::string section = "outcomes." + key(outcome.name);
    open(section);
    put("family", outcome.family);
    put("when", outcome.when);
    if (outcome.is_per_person) put("per", std::string("person"));
    for (const auto& [name, formulas] : outcome.keys) put(name, formulas);
    put("choice", outcome.choice.picks);
    put("worst", outcome.choice.worst);
    write_choice(section + ".", outcome.choice);
  }

  const Model& model_;
  std::string text_;
};

}  // namespace

std::string to_toml(const Model& model) { return Writer(model).write(); }

std::string text_of(const Model& model) {
  if (!model.original || !model.bases.empty()) return to_toml(model);
  const Model& read = model.original->model;
  Model now = model;
  now.original.reset();
  now.data.file = read.data.file;
  for (std::size_t index = 0; index < std::min(now.tables.size(), read.tables.size()); ++index)
    now.tables[index].file = read.tables[index].file;
  if (now.data.keep && now.data.keep->line == 0) now.data.keep = read.data.keep;
  return now == read ? model.original->text : to_toml(model);
}

}  // namespace logsum
