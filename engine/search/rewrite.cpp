#include "engine/search/rewrite.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "engine/expression/parse.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/search/edit.hpp"
#include "engine/table/cells.hpp"

namespace logsum::searching {
namespace {

constexpr int start_digits = 5;

/// Such as "cost_age_under_18" for "cost age under 18".
std::string as_name(std::string_view words) {
  std::string name;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto letter = static_cast<unsigned char>(words[at]);
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      name += words[at];
    } else if (words.substr(at).starts_with(" -") && at + 2 < words.size() && std::isdigit(words[at + 2]) != 0) {
      name += "_minus";
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return is_plain_name(name) ? name : "b_" + name;
}

/// That of an index which is a text or a number. Any other has none.
std::string literal_level(const std::string& index) {
  const std::vector<Token> tokens = tokenize(index);
  if (tokens.size() > 2 || tokens[0].type == Token::Type::name) return "";
  return tokens[0].type == Token::Type::text ? level_of(Graph(), std::string(tokens[0].text)).text
                                             : fmt::format("{}", tokens[0].number);
}

/// Adds parameters in segments to the base model.
class Extension {
 public:
  explicit Extension(const Candidates& candidates) : candidates_(candidates), model_(candidates.model) {
    for (const std::string& column : candidates.table.names()) taken_.insert(fold(column));
    for (const Model::Parameter& parameter : model_.parameters) taken_.insert(fold(parameter.name));
    for (const Model::Draw& draw : model_.draws) taken_.insert(fold(draw.name));
    for (const Model::Named& definition : model_.definitions) taken_.insert(fold(definition.name));
    for (const Model::Named& derived : model_.derived) taken_.insert(fold(derived.name));
    model_.search.reset();
    model_.original.reset();
  }

  /// Returns the name of the term's parameter, which the caller declares.
  std::string add(const Term& term) {
    const Parent& parent = candidates_.parents[term.parent];
    std::string words = parent.parameter.name;
    for (const Condition each : term.segment)
      words += fmt::format(" {}", candidates_.variables[each.variable].words(each));
    std::string name = new_name(words);
    added_[model_.parameters[parent.declared].name].push_back({&parent, name, candidates_.expression(term.segment)});
    return name;
  }

  Model finish() {
    for (Model::Alternative& alternative : model_.choice.alternatives) {
      if (alternative.utility) rewrite(*alternative.utility, alternative.name);
    }
    std::vector<Formula*> others = indices_of(model_);
    for (Model::Named& definition : model_.definitions) others.push_back(&definition.formula);
    for (Formula* formula : others) {
      if (!rewritten_.contains(formula)) rewrite(*formula, "");
    }
    std::ranges::move(definitions_, std::back_inserter(model_.definitions));
    return std::move(model_);
  }

 private:
  struct Addition {
    const Parent* parent;
    std::string name;
    std::string segment;
  };

  std::string new_name(const std::string& words) {
    const std::string plain = as_name(words);
    std::string name = plain;
    for (int number = 2; !taken_.insert(fold(name)).second; ++number) name = fmt::format("{}_{}", plain, number);
    return name;
  }

  /// `alternative` is the one whose own utility it is, if any.
  void rewrite(Formula& formula, const std::string& alternative) {
    formula.text = replace_uses(formula.text, [&](const Use& use) { return replacement(use, alternative); });
    rewritten_.insert(&formula);
  }

  /// The name of a definition, or nothing if no segment adds to this use.
  std::string replacement(const Use& use, const std::string& alternative) {
    const auto found = added_.find(use.name);
    if (found == added_.end()) return "";
    std::string sum;
    std::string words = use.name;
    for (const auto& [parent, name, segment] : found->second) {
      std::optional<std::vector<std::string>> tests = tests_for_member(*parent, use, alternative);
      if (!tests) continue;
      if (tests->empty()) words = parent->parameter.name;
      if (!segment.empty()) tests->push_back(segment);
      sum += tests->empty() ? fmt::format("  + {}\n", name)
                            : fmt::format("  + {} * ({})\n", name, fmt::join(*tests, " and "));
    }
    return sum.empty() ? "" : define(words, fmt::format("    {}\n{}", use.text, sum));
  }

  std::string define(const std::string& words, const std::string& text) {
    for (const Model::Named& known : definitions_) {
      if (known.formula.text == text) return known.name;
    }
    const std::string name = new_name(words + " by segment");
    return definitions_.emplace_back(Model::Named{name, {text, "definitions." + name, 0}}).name;
  }

  /// What must hold for the use to be of this member. Nothing if it never is.
  [[nodiscard]] std::optional<std::vector<std::string>> tests_for_member(const Parent& member, const Use& use,
                                                                         const std::string& alternative) const {
    std::vector<std::string> tests;
    for (std::size_t position = 0; position < use.indices.size(); ++position) {
      const std::string& index = use.indices[position];
      if (const std::string known = index == "alternative" ? alternative : literal_level(index); !known.empty()) {
        if (fold(known) != fold(member.levels[position])) return std::nullopt;
        continue;
      }
      const auto value_of = [&](const Parent& each) {
        return index == "alternative" ? id_of(each.levels[position]) : each.levels[position];
      };
      std::vector<std::string> values;
      for (const Parent& other : candidates_.parents) {
        if (other.declared == member.declared) values.push_back(value_of(other));
      }
      tests.push_back(test_of_level(index, value_of(member), values));
    }
    return tests;
  }

  /// As an index, `alternative` is a name, and in a test it is an id.
  [[nodiscard]] std::string id_of(const std::string& name) const {
    std::vector<const Model::Choice*> choices{&model_.choice};
    for (const Model::Outcome& outcome : model_.outcomes) choices.push_back(&outcome.choice);
    for (const Model::Choice* choice : choices) {
      const auto found = std::ranges::find(choice->alternatives, name, &Model::Alternative::name);
      if (found != choice->alternatives.end()) return found->id.text;
    }
    return name;
  }

  const Candidates& candidates_;
  Model model_;
  std::set<std::wstring> taken_;
  std::map<std::string, std::vector<Addition>> added_;  ///< By the name of the parameter or the family.
  std::set<const Formula*> rewritten_;
  std::vector<Model::Named> definitions_;
};

double rounded_start(double value, const Model::Parameter& bounds) {
  const double rounded = exact_number(fmt::format("{:.{}g}", value, start_digits)).value_or(value);
  return std::clamp(rounded, bounds.lower, bounds.upper);
}

/// The declared parameters, starting at the selection's values. Those that it lacks are fixed at rest. So is an
/// optional family, for each of its members that has entered becomes a parameter of its own.
std::vector<Model::Parameter> declared_parameters(const Candidates& candidates, const Selection& selection) {
  std::vector<Model::Parameter> parameters = candidates.model.parameters;
  for (Model::Parameter& parameter : parameters) {
    if (!parameter.fixed) parameter.starts.clear();
  }
  for (std::size_t number = 0; number < candidates.parents.size(); ++number) {
    const Parent& parent = candidates.parents[number];
    Model::Parameter& declared = parameters[parent.declared];
    const auto position = std::ranges::find(selection.terms, Term{number, {}}) - selection.terms.begin();
    const bool is_selected = position < std::ssize(selection.terms);
    const double start = is_selected ? rounded_start(selection.values[position], declared) : parent.rest();
    if (parent.is_optional && (!is_selected || !parent.levels.empty())) declared.fixed = true;
    if (declared.fixed) continue;
    if (parent.levels.empty()) {
      declared.start = start;
    } else if (!candidates.design.coordinates().is_convex) {
      // A list of starts ties a family to the levels of this data, so it is only given where starts matter.
      declared.starts.push_back(start);
    }
  }
  return parameters;
}

/// Takes out the optional parameters that rest at 0, where they are factors of terms. Returns those that are gone.
std::set<std::string> remove_left_out(const Candidates& candidates, Model& model) {
  std::vector<Formula*> formulas = indices_of(model);
  for (Model::Named& definition : model.definitions) formulas.push_back(&definition.formula);
  std::set<std::string> gone;
  for (const Parent& parent : candidates.parents) {
    const std::string& name = parent.parameter.name;
    const auto declared = std::ranges::find(model.parameters, name, &Model::Parameter::name);
    if (!parent.is_optional || declared == model.parameters.end() || !declared->fixed || declared->start != 0) continue;
    bool is_left = false;
    for (Formula* formula : formulas) {
      if (formula->text.find(name) == std::string::npos) continue;
      formula->text = without_terms_of(formula->text, name);
      is_left |= std::ranges::count(names_in(formula->text), name) > 0;
    }
    if (is_left || !parent.may_depend_on_data) continue;
    gone.insert(name);
    model.parameters.erase(declared);
  }
  return gone;
}

/// Removes those that use any of the `unusable` names, and returns theirs.
std::vector<std::string> remove_derived(Model& model, std::set<std::string> unusable) {
  std::vector<std::string> lost;
  std::vector<Model::Named> kept;
  for (Model::Named& derived : model.derived) {
    const auto is_unusable = [&](const std::string& name) { return unusable.contains(name); };
    if (std::ranges::any_of(names_reached(model, {&derived.formula}), is_unusable)) {
      unusable.insert(lost.emplace_back(derived.name));
    } else {
      kept.push_back(derived);
    }
  }
  model.derived = std::move(kept);
  return lost;
}

}  // namespace

Model working_model(const Candidates& candidates, std::span<const Term> terms) {
  Extension extension(candidates);
  std::vector<std::string> names;
  for (const Term& term : terms) {
    if (!term.segment.empty()) names.push_back(extension.add(term));
  }
  Model model = extension.finish();
  for (std::string& name : names) model.parameters.push_back({.name = std::move(name)});
  model.derived.clear();
  model.data.cluster.clear();  // The units know their clusters already.
  return model;
}

FinishedModel finished_model(const Candidates& candidates, const Selection& selection) {
  Extension extension(candidates);
  FinishedModel finished{.names = std::vector<std::string>(selection.size())};
  std::vector<std::size_t> order(selection.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) { return selection.terms[index].parent; });
  std::multimap<std::size_t, Model::Parameter> added;  // By the declared parameter that they follow.
  for (const std::size_t index : order) {
    const Term& term = selection.terms[index];
    const Parent& parent = candidates.parents[term.parent];
    const double shift = selection.values[index] - candidates.rest(term);
    const bool is_new = !term.segment.empty() || (parent.is_optional && !parent.levels.empty());
    const std::string& name = finished.names[index] = is_new ? extension.add(term) : parent.parameter.name;
    if (is_new) added.emplace(parent.declared, Model::Parameter{.name = name, .start = rounded_start(shift, {})});
  }

  Model& model = finished.model = extension.finish();
  model.parameters.clear();
  for (std::size_t declared = 0; Model::Parameter & parameter : declared_parameters(candidates, selection)) {
    model.parameters.push_back(std::move(parameter));
    for (auto [own, end] = added.equal_range(declared++); own != end; ++own) model.parameters.push_back(own->second);
  }
  std::set<std::string> unusable = remove_left_out(candidates, model);
  for (const Model::Named& definition : std::span(model.definitions).subspan(candidates.model.definitions.size()))
    unusable.insert(definition.name);
  finished.lost_derived = remove_derived(model, std::move(unusable));
  return finished;
}

}  // namespace logsum::searching
