#include "engine/model/model.hpp"

#include <algorithm>
#include <cmath>

#include "engine/expression/parse.hpp"
#include "engine/families/goods.hpp"
#include "engine/families/registry.hpp"
#include "engine/model/documents.hpp"
#include "engine/model/formulas.hpp"
#include "engine/model/original.hpp"
#include "engine/model/read_parts.hpp"
#include "engine/model/read_search.hpp"
#include "engine/model/read_tables.hpp"
#include "engine/support/input_file.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

constexpr std::uintmax_t max_text_bytes = std::uintmax_t{4} << 30;

std::vector<Model::Named> named_formulas(const Entry& root, std::string_view key) {
  std::vector<Model::Named> all;
  for (const Entry& entry : root.entries(key)) all.push_back({entry.name(), entry.formula()});
  return all;
}

std::vector<std::string> texts_of(const Entry& entry) {
  std::vector<std::string> texts;
  for (const Entry& item : entry.items()) texts.push_back(item.formula().text);
  return texts;
}

Model::Data read_data_section(const Entry& section, const Documents& documents) {
  section.allow_only({"file", "choice", "worst", "keep", "situation", "alternative", "weight", "frequency", "panel",
                      "cluster", "missing", "separator", "decimal", "encoding", "alternatives", "sample"});
  Model::Data data{.keep = section.formula("keep"),
                   .weight = section.formula("weight"),
                   .frequency = section.formula("frequency"),
                   .alternative = section.formula("alternative"),
                   .alternatives = section.formula("alternatives"),
                   .situation = section.formulas("situation"),
                   .panel = section.formulas("panel"),
                   .cluster = section.formulas("cluster"),
                   .dialect = read_dialect(section)};
  if (const auto file = section.find("file")) data.file = file->text() == "-" ? "-" : documents.path(*file);
  if (const auto missing = section.find("missing"); missing && missing->is_table()) {
    for (const Entry& column : missing->alone().entries()) data.missing[column.name()] = texts_of(column);
  } else if (missing) {
    data.missing[""] = texts_of(*missing);
  }
  if (const auto sample = section.find("sample")) data.sample = sample->count(max_rows);
  if (data.alternative && data.situation.empty())
    section.fail("has 'alternative', so it needs 'situation' too: the column that says which rows form one choice.");
  return data;
}

void check_start(const Entry& entry, const Model::Parameter& parameter, double start) {
  if (!std::isfinite(start)) entry.fail("must start at a finite number.");
  if (start >= parameter.lower && start <= parameter.upper) return;
  entry.fail(
      fmt::format("starts at {}, outside its bounds of {} to {}. Change the start, or set others with "
                  "{{ start = ..., lower = ..., upper = ... }}.",
                  start, parameter.lower, parameter.upper));
}

Model::Parameter read_parameter(const Entry& entry, const Model& model) {
  Model::Parameter parameter = default_parameter(model, entry.name());
  parameter.line = entry.line();
  std::optional<Entry> start = entry;
  if (entry.is_table()) {
    entry.allow_only({"start", "lower", "upper", "fixed", "base"});
    start = entry.find("start");
    if (const auto fixed = entry.find("fixed")) parameter.fixed = fixed->boolean();
    if (parameter.fixed) parameter = {parameter.name, parameter.line, parameter.start, -HUGE_VAL, HUGE_VAL, true};
    if (const auto lower = entry.find("lower")) parameter.lower = lower->number();
    if (const auto upper = entry.find("upper")) parameter.upper = upper->number();
    if (const auto base = entry.find("base")) parameter.base = texts_of(*base);
  }
  if (parameter.lower > parameter.upper)
    entry.fail(fmt::format("has a lower bound of {}, above its upper bound of {}.", parameter.lower, parameter.upper));
  parameter.start = std::clamp(parameter.start, parameter.lower, parameter.upper);
  if (start && start->is_list()) {
    for (const Entry& item : start->items())
      check_start(entry, parameter, parameter.starts.emplace_back(item.number()));
  } else if (start) {
    parameter.start = start->number();
  }
  check_start(entry, parameter, parameter.start);
  parameter.fixed |= parameter.lower == parameter.upper;
  return parameter;
}

/// Such as an ordered outcome's thresholds, unless the model declares them itself.
void declare_default_families(const Model::Outcome& outcome, std::vector<Model::Parameter>& parameters) {
  const FamilyEntry* family = find_family(outcome.family.text);
  if (family == nullptr) return;
  for (const FamilyEntry::Key& key : family->keys) {
    if (key.default_suffix.empty() || outcome.keys.contains(key.name)) continue;
    const std::string name = outcome.name + "_" + key.default_suffix;
    if (std::ranges::count(parameters, name, &Model::Parameter::name) == 0)
      parameters.push_back({name, outcome.family.line});
  }
}

Model::Draw read_draw(const Entry& entry) {
  if (!entry.is_table()) return {entry.name(), entry.formula()};
  entry.allow_only({"distribution", "per"});
  return {entry.name(), entry.require("distribution", "such as \"normal\"").formula(), read_per(entry) == "situation"};
}

void give_default_membership(Model& model, std::size_t line) {
  const std::string name = "class_constant";
  model.classes.membership = {name + "[class]", "classes.membership", line};
  if (std::ranges::count(model.parameters, name, &Model::Parameter::name) == 0)
    model.parameters.push_back({.name = name, .line = line, .base = {"1"}});
}

void read_classes(const Entry& section, Model& model) {
  section.allow_only({"count", "membership"});
  model.classes.count = section.require("count", "the number of classes").count(max_classes);
  if (const auto membership = section.formula("membership")) {
    model.classes.membership = *membership;
  } else {
    give_default_membership(model, section.line());
  }
}

void check_shape(const Entry& root, const Model& model) {
  if (!model.choice.exists() && model.outcomes.empty())
    root.fail("needs data.choice, which says what was chosen in each row, or an [outcomes.NAME] section.");
  if (model.parameters.size() > max_parameters)
    root.fail(fmt::format("has more than the limit of {} parameters.", grouped(max_parameters)));
  if (model.draws.size() > max_draw_variables)
    root.fail(fmt::format("has more than the limit of {} [draws].", grouped(max_draw_variables)));
}

/// A model may rewrite a utility of the one that it extends, and so leave some of that one's parameters behind.
void drop_unused_inheritance(Model& model) {
  std::vector<std::string> dropped = unused_parameters(model);
  const auto is_dropped = [&](std::string_view name) { return std::ranges::count(dropped, name) > 0; };
  std::erase_if(model.parameters, [&](const Model::Parameter& parameter) {
    return parameter.line >= lines_per_file && is_dropped(parameter.name);
  });
  const auto goes_too = [&](const Model::Named& named) {
    if (named.formula.line < lines_per_file || std::ranges::none_of(names_in(named.formula.text), is_dropped))
      return false;
    dropped.push_back(named.name);
    return true;
  };
  while (std::erase_if(model.definitions, goes_too) + std::erase_if(model.derived, goes_too) > 0) {
  }
}

}  // namespace

bool Model::Choice::has(std::optional<Formula> Alternative::*key) const {
  return every.*key ||
         std::ranges::any_of(alternatives, [&](const Alternative& each) { return (each.*key).has_value(); });
}

bool Model::Choice::has_amounts() const {
  const auto has_amount = [](const Alternative& each) { return each.keys.contains("amount"); };
  return has_amount(every) || std::ranges::any_of(alternatives, has_amount);
}

bool Model::Choice::is_labelled() const {
  return std::ranges::count(alternatives, false, &Alternative::is_outside) > 0;
}

Model::JoinedTable& Model::table_called(std::string_view wanted) {
  std::vector<std::string> known;
  for (JoinedTable& table : tables) {
    if (known.emplace_back(table.name) == wanted) return table;
  }
  refuse("{} has no [tables.{}].{}", source, wanted, suggestion(wanted, known));
}

std::string Model::place(std::size_t line) const {
  const std::size_t file = line / lines_per_file;
  return fmt::format("{}, line {}", file == 0 ? source : bases.at(file - 1), line % lines_per_file);
}

Model::Parameter default_parameter(const Model& model, const std::string& name) {
  const auto is_named = [&](const Formula& formula) {
    const std::string_view text = trim(formula.text);
    return text == name || (text.starts_with(name + "[") && text.find(']') + 1 == text.size());
  };
  std::vector<const Model::Choice*> choices{&model.choice};
  for (const Model::Outcome& outcome : model.outcomes) choices.push_back(&outcome.choice);
  for (const Model::Choice* choice : choices) {
    for (const Model::Nest& nest : choice->nests) {
      if (is_named(nest.lambda)) return {name, 0, 1, 0.01, 1};
      if (std::ranges::any_of(nest.members, is_named, &Model::Named::formula)) return {name, 0, 0.5, 0, 1};
    }
  }
  return {name};
}

Model parse_model(std::string text, std::string source, const std::filesystem::path& folder) {
  Model model{.source = std::move(source)};
  const Documents documents(model, text, folder);
  const Entry root = documents.root();
  root.allow_only({"name", "extends", "data", "definitions", "parameters", "every_alternative", "alternatives", "nests",
                   "outcomes", "draws", "simulation", "classes", "derived", "tables", "labels", "search",
                   goods_family().name});
  const auto name = root.find("name");
  model.name = name ? name->text() : std::filesystem::path(model.source).stem().string();

  const toml::table nothing;
  const Entry data = root.find("data").value_or(Entry(model, {{&nothing, 0}}, "data", "data"));
  model.data = read_data_section(data, documents);
  for (const Entry& entry : root.entries("tables")) model.tables.push_back(read_table_section(entry, documents));
  model.choice = read_choice(data, root, model.data);
  for (const Entry& entry : root.entries("outcomes")) model.outcomes.push_back(read_outcome(entry, model.data));
  model.definitions = named_formulas(root, "definitions");
  for (const Entry& entry : root.entries("draws")) model.draws.push_back(read_draw(entry.alone()));
  model.derived = named_formulas(root, "derived");
  if (const auto simulation = root.find("simulation")) {
    simulation->allow_only({"draws"});
    model.draws_per_person = simulation->require("draws", "their number for each person").count(max_draws);
  }
  for (const Entry& entry : root.entries("parameters"))
    model.parameters.push_back(read_parameter(entry.alone(), model));
  for (const Model::Outcome& outcome : model.outcomes) declare_default_families(outcome, model.parameters);
  if (const auto classes = root.find("classes")) read_classes(*classes, model);
  if (const auto search = root.find("search")) model.search = read_search(*search);

  for (const Entry& entry : root.entries("labels")) model.labels[entry.name()] = entry.text();
  check_shape(root, model);
  check_zones(data, model);
  if (!model.bases.empty()) drop_unused_inheritance(model);
  compile(model);
  model.original = std::make_shared<Model::Original>(Model::Original{std::move(text), model});
  return model;
}

Model with_classes(Model model, std::size_t count) {
  if (count < 1 || count > max_classes) refuse("The number of classes must be from 1 to {}.", max_classes);
  if (model.classes.count == 0) give_default_membership(model, 0);
  model.classes.count = count;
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
