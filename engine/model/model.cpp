#include "engine/model/model.hpp"

#include <algorithm>
#include <cmath>

#include "engine/model/formulas.hpp"
#include "engine/model/section.hpp"
#include "engine/support/input_file.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr std::uintmax_t max_text_bytes = std::uintmax_t{4} << 30;
constexpr std::size_t max_model_bytes = std::size_t{16} << 20;

std::vector<Entry> entries_of(const Entry& root, std::string_view key) {
  const std::optional<Entry> section = root.find(key);
  return section ? section->entries() : std::vector<Entry>{};
}

std::vector<Model::Named> named_formulas(const std::vector<Entry>& entries) {
  std::vector<Model::Named> all;
  all.reserve(entries.size());
  for (const Entry& entry : entries) all.push_back({entry.name(), entry.formula()});
  return all;
}

Dialect read_dialect(const Entry& data) {
  Dialect dialect;
  if (const auto entry = data.find("separator")) {
    const std::string text = entry->text() == "\\t" || entry->text() == "tab" ? "\t" : entry->text();
    if (text.size() != 1 || text.find_first_of("\"\r\n") == 0)
      entry->fail(R"(must be one character, such as ";", "\t" or " ".)");
    dialect.separator = text[0];
  }
  if (const auto entry = data.find("decimal")) {
    if (entry->text() != "." && entry->text() != ",") entry->fail(R"(must be "." or ",".)");
    dialect.decimal = entry->text()[0];
  }
  if (const auto entry = data.find("encoding")) dialect.encoding = entry->text();
  return dialect;
}

Model::Data read_data_section(const Entry& section, const std::filesystem::path& folder) {
  section.allow_only({"file", "choice", "keep", "situation", "alternative", "weight", "frequency", "panel", "cluster",
                      "missing", "separator", "decimal", "encoding"});
  Model::Data data{.choice = section.require("choice", "what was chosen in each row").formula(),
                   .keep = section.formula("keep"),
                   .weight = section.formula("weight"),
                   .frequency = section.formula("frequency"),
                   .situation = section.formula("situation"),
                   .alternative = section.formula("alternative"),
                   .panel = section.formula("panel"),
                   .cluster = section.formula("cluster"),
                   .dialect = read_dialect(section)};
  if (const auto file = section.find("file")) data.file = file->text() == "-" ? "-" : (folder / file->text());
  for (const Entry& column : entries_of(section, "missing")) {
    for (const Entry& code : column.items()) data.missing[column.name()].push_back(code.formula().text);
  }
  if (data.alternative && !data.situation)
    section.fail("has 'alternative', so it needs 'situation' too: the column that says which rows form one choice.");
  return data;
}

Model::Alternative read_alternative(const Entry& entry) {
  entry.allow_only({"id", "available", "utility"});
  return {entry.name(),
          entry.formula("id").value_or(Formula{entry.name(), "alternatives." + entry.name(), entry.line()}),
          entry.formula("available"), entry.formula("utility")};
}

Model::Nest read_nest(const Entry& entry) {
  entry.allow_only({"lambda", "members"});
  const Entry members = entry.require("members", "the alternatives and nests in it");
  Model::Nest nest{
      entry.name(), entry.require("lambda", "the name of its parameter").formula(), {}, members.is_table()};
  if (nest.has_shares) {
    nest.members = named_formulas(members.entries());
  } else {
    for (const Entry& item : members.items())
      nest.members.push_back({item.text(), {"1", "nests." + nest.name + ".members", item.line()}});
  }
  if (nest.members.empty()) members.fail("is empty.");
  return nest;
}

/// A nest's λ and a member's share have natural starts and bounds.
Model::Parameter defaults_for(const Entry& entry, const std::vector<Model::Nest>& nests) {
  const auto is_named = [&](const Formula& formula) { return trim(formula.text) == entry.name(); };
  for (const Model::Nest& nest : nests) {
    if (is_named(nest.lambda)) return {entry.name(), entry.line(), 1, 0.01, 1};
    if (std::ranges::any_of(nest.members, is_named, &Model::Named::formula))
      return {entry.name(), entry.line(), 0.5, 0, 1};
  }
  return {entry.name(), entry.line()};
}

Model::Parameter read_parameter(const Entry& entry, const std::vector<Model::Nest>& nests) {
  Model::Parameter parameter = defaults_for(entry, nests);
  std::optional<Entry> start = entry;
  if (entry.is_table()) {
    entry.allow_only({"start", "lower", "upper", "fixed"});
    start = entry.find("start");
    if (const auto fixed = entry.find("fixed")) parameter.fixed = fixed->boolean();
    if (parameter.fixed) parameter = {parameter.name, parameter.line, parameter.start, -HUGE_VAL, HUGE_VAL, true};
    if (const auto lower = entry.find("lower")) parameter.lower = lower->number();
    if (const auto upper = entry.find("upper")) parameter.upper = upper->number();
  }
  if (parameter.lower > parameter.upper) {
    entry.fail(fmt::format("has a lower bound of {}, above its upper bound of {}.", parameter.lower, parameter.upper));
  }
  parameter.start = start ? start->number() : std::clamp(parameter.start, parameter.lower, parameter.upper);
  if (!std::isfinite(parameter.start)) entry.fail("must start at a finite number.");
  if (parameter.start < parameter.lower || parameter.start > parameter.upper) {
    entry.fail(
        fmt::format("starts at {}, outside its bounds of {} to {}. Change the start, or set others with "
                    "{{ start = ..., lower = ..., upper = ... }}.",
                    parameter.start, parameter.lower, parameter.upper));
  }
  parameter.fixed |= parameter.lower == parameter.upper;
  return parameter;
}

std::size_t read_draw_count(const Entry& simulation) {
  simulation.allow_only({"draws"});
  const Entry entry = simulation.require("draws", "their number for each person");
  const double count = entry.number();
  if (count < 1 || count > max_draws || count != std::floor(count)) {
    entry.fail(fmt::format("must be a whole number from 1 to {}.", grouped(max_draws)));
  }
  return static_cast<std::size_t>(count);
}

void check_shape(const Entry& root, const Model& model) {
  if (!model.is_long() && model.alternatives.size() < 2) {
    root.fail(
        "needs at least two [alternatives.NAME] sections, or data.situation for data with a row for each alternative.");
  }
  if (model.is_long() && model.is_labelled() && !model.data.alternative) {
    root.fail("names its alternatives, so it needs data.alternative: the column that holds each row's id.");
  }
  if (!model.is_labelled() && !model.nests.empty())
    root.fail("has nests, so it needs [alternatives.NAME] sections for their members.");
  if (model.parameters.size() > max_parameters)
    root.fail(fmt::format("has more than the limit of {} parameters.", grouped(max_parameters)));
  if (model.draws.size() > max_draw_variables)
    root.fail(fmt::format("has more than the limit of {} [draws].", grouped(max_draw_variables)));
}

toml::table parse_toml(const Model& model) {
  if (model.text.size() > max_model_bytes)
    refuse("{} is larger than the limit of {} MiB for a model file.", model.source, max_model_bytes >> 20);
  try {
    return toml::parse(model.text);
  } catch (const toml::parse_error& error) {
    refuse(
        "{}: this is not valid TOML. {}. A model file is UTF-8; its names and expressions go in straight \"quotes\".",
        model.place(error.source().begin.line), error.description());
  }
}

}  // namespace

std::string Model::place(std::size_t line) const { return fmt::format("{}, line {}", source, line); }

Model parse_model(std::string text, std::string source, const std::filesystem::path& folder) {
  Model model{.source = std::move(source), .text = std::move(text)};
  const toml::table document = parse_toml(model);
  const Entry root(model, document, "", "");
  root.allow_only({"name", "data", "definitions", "parameters", "every_alternative", "alternatives", "nests", "draws",
                   "simulation", "derived"});
  const auto name = root.find("name");
  model.name = name ? name->text() : std::filesystem::path(model.source).stem().string();
  model.data = read_data_section(root.require("data", "a [data] section with the file and the choice"), folder);
  model.definitions = named_formulas(entries_of(root, "definitions"));
  model.draws = named_formulas(entries_of(root, "draws"));
  model.derived = named_formulas(entries_of(root, "derived"));
  if (const auto every = root.find("every_alternative")) {
    every->allow_only({"utility"});
    model.every_alternative = every->formula("utility");
  }
  if (const auto simulation = root.find("simulation")) model.draws_per_person = read_draw_count(*simulation);
  for (const Entry& entry : entries_of(root, "alternatives")) model.alternatives.push_back(read_alternative(entry));
  for (const Entry& entry : entries_of(root, "nests")) model.nests.push_back(read_nest(entry));
  for (const Entry& entry : entries_of(root, "parameters"))
    model.parameters.push_back(read_parameter(entry, model.nests));
  check_shape(root, model);
  compile(model);
  return model;
}

Model read_model(const std::filesystem::path& file) {
  return parse_model(read_text(file, "model file"), file.string(), file.parent_path());
}

std::string read_text(const std::filesystem::path& file, std::string_view what) {
  InputFile input(file, what);
  std::string text;
  std::string piece(std::size_t{1} << 16, '\0');
  while (const std::size_t count = input.read(piece)) {
    text.append(piece, 0, count);
    if (std::max(input.size(), text.size()) > max_text_bytes) refuse("{} is too large to be a {}.", input.name(), what);
  }
  return text;
}

}  // namespace logsum
