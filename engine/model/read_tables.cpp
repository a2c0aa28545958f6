#include "engine/model/read_tables.hpp"

#include <algorithm>

#include "engine/expression/parse.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

void check_sample(const Entry& sample, const Model& model) {
  if (!model.data.alternatives) sample.fail("needs data.alternatives: the table to draw the alternatives from.");
  if (model.data.sample < 2) sample.fail("counts the chosen alternative too, so it must be at least 2.");
  const char* obstacle = nullptr;
  if (!model.choice.nests.empty()) obstacle = "nests";
  if (!model.draws.empty()) obstacle = "draws";
  if (model.classes.count > 0) obstacle = "classes";
  if (obstacle != nullptr)
    sample.fail(
        fmt::format("would bias the estimates of a model with {}. Remove it, to use all the alternatives.", obstacle));
}

void check_zone_table(const Entry& alternatives, const Model& model) {
  const auto table = std::ranges::find(model.tables, alternatives.text(), &Model::JoinedTable::name);
  if (table == model.tables.end())
    alternatives.fail(
        fmt::format("needs a section [tables.{}], with a row for each alternative.", alternatives.text()));
  if (table->on.size() != 1 || trim(table->on[0].formula.text) != "alternative")
    alternatives.fail(
        fmt::format(R"(needs its table to have on = {{ COLUMN = "alternative" }}, with the column of the ids.)"));
}

}  // namespace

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

Model::JoinedTable read_table_section(const Entry& section, const Documents& documents) {
  section.allow_only({"file", "on", "lookup", "separator", "decimal", "encoding"});
  if (!is_plain_name(section.name()) || section.name().find('.') != std::string::npos)
    section.fail("needs a name of letters, digits and underscores, as in zones.jobs.");
  Model::JoinedTable table{.name = section.name(), .dialect = read_dialect(section)};
  if (const auto file = section.find("file")) table.file = documents.path(*file);
  if (const auto lookup = section.find("lookup")) table.lookup = lookup->text();
  const Entry on = section.require("on", R"(its keys, as in { zone = "home_zone" })").alone();
  for (const Entry& key : on.is_table() ? on.entries() : std::vector<Entry>())
    table.on.push_back({key.name(), key.formula()});
  if (table.on.empty()) on.fail(R"(must give each key column an expression, as in { zone = "home_zone" }.)");
  return table;
}

void check_zones(const Entry& data, const Model& model) {
  const Model::Choice& choice = model.choice;
  if (const auto sample = data.find("sample")) check_sample(*sample, model);
  const auto alternatives = data.find("alternatives");
  if (!alternatives) return;
  check_zone_table(*alternatives, model);
  if (model.is_long())
    alternatives->fail("needs data with one row for each choice, so it does not go with data.situation.");
  if (!choice.alternatives.empty())
    alternatives->fail("takes the place of [alternatives.NAME]. Write the utility under [every_alternative].");
  if (choice.picks.size() != 1 || choice.is_ranking())
    alternatives->fail("needs one data.choice, not a ranking or counts. For counts of trips, use data.frequency.");
  if (choice.nests.size() > 1 || (!choice.nests.empty() && !choice.nests[0].by))
    alternatives->fail(R"(goes with one [nests.NAME] at most, which has a key such as by = "zones.district".)");
}

}  // namespace logsum
