#include "engine/search/candidates.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/model/original.hpp"
#include "engine/search/edit.hpp"

namespace logsum::searching {
namespace {

bool lists(const std::vector<Formula>& names, const std::string& name) {
  return std::ranges::count(names, name, &Formula::text) > 0;
}

[[noreturn]] void refuse_entry(const Model& model, const Formula& entry, const std::string& problem) {
  refuse("{}: {} names {}, which {}", model.place(entry.line), entry.key, quote(entry.text), problem);
}

void require_free_parameters(const Model& model, const std::vector<Formula>& entries) {
  std::vector<std::string> known;
  for (const Model::Parameter& parameter : model.parameters) known.push_back(parameter.name);
  for (const Formula& entry : entries) {
    const auto found = std::ranges::find(model.parameters, entry.text, &Model::Parameter::name);
    if (found == model.parameters.end())
      refuse_entry(model, entry, "is not declared in [parameters]." + suggestion(entry.text, known));
    if (found->fixed) refuse_entry(model, entry, "is fixed. Free it, and list it in search.optional to leave it out.");
  }
}

/// An optional parameter rests at 0. A nest's λ or share, and one whose bounds exclude 0, rest at their start.
Model with_optional_at_rest(Model model) {
  if (!model.search) refuse("{} has no [search] section, which says what terms and segments to try.", model.source);
  const Model::Search& search = *model.search;
  require_free_parameters(model, search.optional);
  if (search.split) require_free_parameters(model, *search.split);
  for (Model::Parameter& parameter : model.parameters) {
    if (!lists(search.optional, parameter.name)) continue;
    const bool is_of_nest = std::isfinite(default_parameter(model, parameter.name).upper);
    if (!is_of_nest && parameter.lower <= 0 && parameter.upper >= 0) parameter.start = 0;
    parameter.starts.clear();
    parameter.members.clear();
  }
  return model;
}

/// Where the parameters are used.
struct Places {
  std::set<std::string> indices;
  std::set<std::string> nests;
  std::set<std::string> per_person;

  explicit Places(Model model) : indices(names_reached(model, indices_of(model))) {
    std::vector<Formula*> of_nests;
    std::vector<Formula*> of_people;
    const auto add_nests = [&](Model::Choice& choice) {
      for (Model::Nest& nest : choice.nests) {
        of_nests.push_back(&nest.lambda);
        for (Model::Named& member : nest.members) of_nests.push_back(&member.formula);
      }
    };
    add_nests(model.choice);
    for (Model::Outcome& outcome : model.outcomes) {
      add_nests(outcome.choice);
      // An outcome has one index for all the rows of long data, too.
      if (outcome.is_per_person || model.is_long())
        std::ranges::copy(indices_of(outcome), std::back_inserter(of_people));
    }
    if (model.classes.count > 0) of_people.push_back(&model.classes.membership);
    nests = names_reached(model, of_nests);
    per_person = names_reached(model, of_people);
  }

  [[nodiscard]] bool may_depend_on_data(const std::string& name) const {
    return indices.contains(name) && !nests.contains(name);
  }
};

std::vector<Parent> find_parents(const Model& model, const Design& design) {
  const Model::Search& search = model.search.value();
  const Places places(model);
  for (const Formula& entry : search.split.value_or(std::vector<Formula>())) {
    if (!places.may_depend_on_data(entry.text))
      refuse_entry(model, entry,
                   "cannot differ by segment: it belongs to a nest, or no expression is written with it.");
  }
  std::vector<Parent> parents;
  for (std::size_t declared = 0; declared < model.parameters.size(); ++declared) {
    const std::string& name = model.parameters[declared].name;
    const bool may_split = places.may_depend_on_data(name) && (!search.split || lists(*search.split, name));
    std::vector<std::vector<std::string>> members = design.members().levels(declared);
    if (design.formulas().index_counts[declared] == 0) members.resize(1);
    for (std::vector<std::string>& levels : members) {
      const Model::Parameter& own = design.parameters()[parents.size()];
      parents.push_back({own, declared, std::move(levels), !own.fixed && lists(search.optional, name),
                         places.may_depend_on_data(name), !own.fixed && may_split, places.per_person.contains(name)});
    }
  }
  return parents;
}

std::vector<Condition> find_inner_conditions(std::span<const Variable> variables, const Units& units) {
  std::vector<Condition> conditions;
  for (std::uint32_t number = 0; number < variables.size(); ++number) {
    if (units.varies_within(number))
      std::ranges::copy(variables[number].candidates(number), std::back_inserter(conditions));
  }
  return conditions;
}

}  // namespace

Candidates::Candidates(const Model& written, const Table& data, const Options& given)
    : table(data),
      options(given),
      model(with_optional_at_rest(written)),
      design(model, compile(model, &table), table, Design::Use::estimation, options.seed),
      parents(find_parents(model, design)),
      variables(read_variables(model, table, design.observations().rows)),
      units(design, variables),
      inner_conditions(find_inner_conditions(variables, units)) {}

bool Candidates::has_moved_threshold(const Term& term) const {
  return std::ranges::any_of(term.segment, [&](Condition each) { return variables[each.variable].has_moved(each); });
}

std::string Candidates::expression(const Segment& segment) const {
  std::vector<std::string> tests;
  for (const Condition condition : segment) tests.push_back(variables[condition.variable].expression(condition));
  return fmt::format("{}", fmt::join(tests, " and "));
}

}  // namespace logsum::searching
