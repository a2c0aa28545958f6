#include "engine/model/read_parts.hpp"

#include <algorithm>
#include <map>

#include "engine/families/goods.hpp"
#include "engine/families/registry.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Alternative = Model::Alternative;

std::map<std::string, Formula> read_keys(const Entry& entry, const std::vector<std::string>& names) {
  std::map<std::string, Formula> keys;
  for (const std::string& name : names) {
    if (auto formula = entry.formula(name)) keys.emplace(name, std::move(*formula));
  }
  return keys;
}

std::vector<std::string> with_names(std::vector<std::string> names, std::span<const GoodsEntry::Key> keys) {
  std::ranges::transform(keys, std::back_inserter(names), &GoodsEntry::Key::name);
  return names;
}

/// `allowed` are the entry's other keys.
Alternative read_shared_keys(const Entry& entry, std::vector<std::string> allowed) {
  allowed.insert(allowed.end(), {"available", "utility", "rank", "count", "amount"});
  entry.allow_only(with_names(std::move(allowed), goods_family().of_good));
  return {.available = entry.formula("available"),
          .utility = entry.formula("utility"),
          .rank = entry.formula("rank"),
          .count = entry.formula("count"),
          .keys = read_keys(entry, with_names({"amount"}, goods_family().of_good))};
}

Alternative read_alternative(const Entry& entry) {
  Alternative alternative = read_shared_keys(entry, {"id", "outside"});
  alternative.name = entry.name();
  alternative.id = entry.formula("id").value_or(Formula{entry.name(), entry.key(), entry.line()});
  if (const auto outside = entry.find("outside")) alternative.is_outside = outside->boolean();
  return alternative;
}

Model::Nest read_nest(const Entry& entry) {
  entry.allow_only({"lambda", "members", "by"});
  const Formula lambda = entry.require("lambda", "the name of its parameter").formula();
  if (const auto by = entry.formula("by")) {
    if (entry.find("members")) entry.fail("has both `by` and `members`. Each stands in place of the other.");
    return {.name = entry.name(), .lambda = lambda, .by = by};
  }
  const Entry members = entry.require("members", "the alternatives and nests in it").alone();
  Model::Nest nest{entry.name(), lambda, {}, members.is_table()};
  if (nest.has_shares) {
    for (const Entry& member : members.entries()) nest.members.push_back({member.name(), member.formula()});
  } else {
    for (const Entry& item : members.items()) nest.members.push_back({item.text(), {"1", members.key(), item.line()}});
  }
  if (nest.members.empty()) members.fail("is empty.");
  return nest;
}

/// Exactly one of a choice, ranks and counts says what was picked.
void check_picks(const Entry& section, const Model::Choice& choice) {
  const bool has_ranks = choice.has(&Alternative::rank);
  const bool has_counts = choice.has(&Alternative::count);
  if ((choice.picks.empty() ? 0 : 1) + (has_ranks ? 1 : 0) + (has_counts ? 1 : 0) > 1)
    section.fail("has more than one of `choice`, `rank` and `count`. Each stands in place of the others.");
  if (choice.worst && has_counts) section.fail("has `worst`, which needs a choice or ranks, not `count`.");
  if (choice.is_ranking() && !choice.nests.empty())
    section.fail(
        "has nests and a ranking or `worst`. Only a plain logit's picks are logits again: use error components in "
        "place of the nests.");

  for (const Alternative& alternative : choice.alternatives) {
    const auto lacks = [&](auto key) {
      return !(alternative.*key) && (alternative.is_outside || !(choice.every.*key));
    };
    if (has_counts && lacks(&Alternative::count))
      section.fail(fmt::format("has counts, so {} needs a `count` too.", quote(alternative.name)));
    if (has_ranks && lacks(&Alternative::rank) && !alternative.is_outside)
      section.fail(fmt::format("has ranks, so {} needs a `rank` too.", quote(alternative.name)));
    if (alternative.is_outside && (choice.picks.size() > 1 || choice.worst))
      section.fail(
          "has an outside alternative, which a pick without a row would confuse with a missing pick. Rank the "
          "alternatives with `rank`.");
  }
  if (!choice.is_labelled() && ((has_counts && !choice.every.count) || (has_ranks && !choice.every.rank)))
    section.fail("needs the `count` or `rank` of its unlabelled alternatives in [every_alternative].");
}

void check_goods(const Entry& section, const Model::Choice& choice, const Model::Data& data) {
  const auto has_keys = [](const Alternative& each) { return !each.keys.empty(); };
  if (!choice.has_amounts()) {
    if (!choice.keys.empty() || has_keys(choice.every) || std::ranges::any_of(choice.alternatives, has_keys))
      section.fail("has keys that are for goods, so its alternatives need an `amount`.");
    for (const Entry& entry : data.situation.empty() ? section.entries("alternatives") : std::vector<Entry>()) {
      if (const auto outside = entry.find("outside"); outside && outside->boolean())
        outside->fail("is for long data. In wide data, give the alternative an id.");
    }
    return;
  }
  if (!choice.picks.empty() || choice.is_ranking() || choice.has(&Alternative::count) || !choice.nests.empty() ||
      data.alternatives)
    section.fail("has amounts, which go with no `choice`, `rank`, `count`, nests or data.alternatives.");
  const bool all_have_one = choice.every.keys.contains("amount");
  for (const Alternative& each : choice.alternatives) {
    if (!all_have_one && !each.is_outside && !each.keys.contains("amount"))
      section.fail(fmt::format("has amounts, so {} needs an `amount` too.", quote(each.name)));
  }
  if (!all_have_one && !choice.is_labelled())
    section.fail("needs the `amount` of its unlabelled goods in [every_alternative].");
}

void check_alternatives(const Entry& section, const Model::Choice& choice, const Model::Data& data) {
  if (data.alternatives) return;
  if (std::ranges::any_of(choice.nests, [](const Model::Nest& nest) { return nest.by.has_value(); }))
    section.fail("has a nest with `by`, which needs data.alternatives. List the nest's `members` in its place.");
  if (data.situation.empty() && choice.alternatives.size() < 2)
    section.fail(
        "needs at least two [alternatives.NAME] sections, or data.situation for data with a row for each alternative, "
        "or data.alternatives for a table of them.");
  if (!data.situation.empty() && choice.is_labelled() && !data.alternative)
    section.fail("names its alternatives, so it needs data.alternative: the column that holds each row's id.");
  if (!choice.is_labelled() && !choice.nests.empty())
    section.fail("has nests, so it needs [alternatives.NAME] sections for their members.");
  if (std::ranges::count(choice.alternatives, true, &Alternative::is_outside) > 1)
    section.fail("has two outside alternatives, and the data cannot tell which was chosen.");
}

void read_family_keys(const Entry& entry, std::vector<std::string> allowed, Model::Outcome& outcome) {
  const FamilyEntry* family = find_family(outcome.family.text);
  if (family == nullptr) {
    std::vector<std::string> known{"logit"};
    for (const FamilyEntry& each : family_entries()) known.push_back(each.name);
    entry.require("family", "")
        .fail(fmt::format("is {}, which is not a family.{} There are {}.", quote(outcome.family.text),
                          suggestion(outcome.family.text, known), list_of(known)));
  }
  for (const FamilyEntry::Key& key : family->keys) allowed.push_back(key.name);
  entry.allow_only(allowed);
  for (const FamilyEntry::Key& key : family->keys) {
    using Type = FamilyEntry::Key::Type;
    if (key.purpose.empty() && !entry.find(key.name)) continue;
    const Entry value = entry.require(key.name, key.purpose);
    const bool is_list = key.type == Type::indices || key.type == Type::levels;
    outcome.keys[key.name] = is_list ? entry.formulas(key.name) : std::vector{value.formula()};
  }
}

}  // namespace

Model::Choice read_choice(const Entry& picks, const Entry& section, const Model::Data& data) {
  Model::Choice choice{picks.formulas("choice"), picks.formula("worst")};
  if (const auto every = section.find("every_alternative")) choice.every = read_shared_keys(*every, {});
  if (const auto shared = section.find(goods_family().name)) {
    shared->allow_only(with_names({}, goods_family().of_choice));
    choice.keys = read_keys(*shared, with_names({}, goods_family().of_choice));
  }
  for (const Entry& entry : section.entries("alternatives")) choice.alternatives.push_back(read_alternative(entry));
  for (const Entry& entry : section.entries("nests")) choice.nests.push_back(read_nest(entry));
  if (choice == Model::Choice{}) return choice;
  if (!choice.exists()) picks.fail("needs the key 'choice': what was chosen in each row.");
  check_goods(section, choice, data);
  check_picks(section, choice);
  check_alternatives(section, choice, data);
  return choice;
}

std::string read_per(const Entry& entry) {
  const auto per = entry.find("per");
  if (per && per->text() != "person" && per->text() != "situation") per->fail(R"(must be "person" or "situation".)");
  return per ? per->text() : "";
}

Model::Outcome read_outcome(const Entry& entry, const Model::Data& data) {
  Model::Outcome outcome{entry.name(), entry.require("family", "such as \"ordered-logit\"").formula(),
                         entry.formula("when")};
  outcome.is_per_person = read_per(entry) == "person";
  if (outcome.is_per_person && data.panel.empty())
    entry.require("per", "").fail("needs data.panel: the column of the person.");
  if (outcome.family.text != "logit") {
    read_family_keys(entry, {"family", "when", "per"}, outcome);
    return outcome;
  }
  entry.allow_only({"family", "when", "per", "choice", "worst", "alternatives", "every_alternative", "nests"});
  outcome.choice = read_choice(entry, entry, {});
  if (outcome.choice.has_amounts()) entry.fail("cannot have amounts. Write the goods as the model's own alternatives.");
  if (!outcome.choice.exists()) entry.fail("needs the key 'choice', and its alternatives.");
  return outcome;
}

}  // namespace logsum
