// From a formula like mlogit's to an ordinary model.
#include "engine/mlogit_formula.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>
#include <set>
#include <string_view>

#include "engine/expression/parse.hpp"
#include "engine/model/mlogit_columns.hpp"
#include "engine/model/mlogit_terms.hpp"
#include "engine/model/original.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using mlogit::Regressor;
using mlogit::Term;

struct Distribution {
  std::string_view name;
  std::string_view code;  ///< The short name.
  std::string_view draw;
  std::string_view link;  ///< The function of mean + deviation × draw that gives the taste.
};

constexpr std::array distributions{
    Distribution{"normal", "n", "normal", ""},
    Distribution{"lognormal", "ln", "normal", "exp"},
    Distribution{"negative-lognormal", "-ln", "normal", "-exp"},
    Distribution{"uniform", "u", "uniform", ""},
    Distribution{"triangular", "t", "triangular", ""},
};

const Distribution& distribution_called(const std::string& name) {
  std::vector<std::string> names;
  for (const Distribution& each : distributions) {
    if (names.emplace_back(each.name) == name || each.code == name) return each;
  }
  refuse("{} is not a distribution.{} There are {}.", quote(name), suggestion(name, names), list_of(names));
}

/// The letters and digits of a text, with one underscore for each gap.
std::string as_word(std::string_view text) {
  std::string word;
  for (const unsigned char letter : text) {
    if (letter >= 0x80 || std::isalnum(letter) != 0 || letter == '.') {
      word += static_cast<char>(letter);
    } else if (!word.empty() && !word.ends_with('_')) {
      word += '_';
    }
  }
  if (word.ends_with('_')) word.pop_back();
  return word;
}

std::vector<Formula> as_formulas(const std::vector<std::string>& texts) {
  std::vector<Formula> formulas(texts.size());
  std::ranges::transform(texts, formulas.begin(), [](const std::string& text) { return Formula{text}; });
  return formulas;
}

void add_to(std::optional<Formula>& sum, const std::string& term) { sum = {sum ? sum->text + " + " + term : term}; }

bool is_same_for_all(const std::vector<std::string>& values) {
  return std::ranges::count(values, values[0]) == std::ssize(values);
}

MlogitFormula::Pairs alternatives_of(const MlogitFormula& formula, const mlogit::Parts& parts, const Table& table) {
  if (!formula.alternatives.empty()) return formula.alternatives;
  std::vector<const Table::Column*> columns;
  if (!formula.situation.empty()) {
    const bool needs_names =
        parts.has_constants || !parts.personal.empty() || !parts.specific.empty() || !formula.nests.empty();
    if (!needs_names) return {};
    if (!formula.alternative)
      refuse(
          "Constants, nests and coefficients by alternative need the column `alternative`. Give it, or end the "
          "formula after its first part with | 0.");
    columns.push_back(&table.require(without_backquotes(*formula.alternative)));
  } else {
    for (const std::string& pick : parts.picks) {
      if (!parts.mark.empty() || !(is_plain_name(pick) || pick.starts_with('`')))
        refuse("The formula's left side is not a column of choices, so name the alternatives with `alternatives`.");
      columns.push_back(&table.require(without_backquotes(pick)));
    }
  }
  MlogitFormula::Pairs found;
  for (const std::string& level : mlogit::levels_of(table, columns)) found.emplace_back(level, level);
  if (found.size() < 2) refuse("{} has fewer than two alternatives.", quote(columns[0]->name));
  return found;
}

std::vector<std::string> names_of(const MlogitFormula::Pairs& pairs) {
  std::vector<std::string> names(pairs.size());
  std::ranges::transform(pairs, names.begin(), [](const auto& pair) { return pair.first; });
  return names;
}

std::vector<std::string> variables_of(std::initializer_list<const std::vector<Term>*> parts) {
  std::vector<std::string> names;
  for (const std::vector<Term>* part : parts) {
    for (const Term& term : *part) {
      for (const mlogit::Variable& variable : term) {
        for (const std::string_view name : names_in(variable.expression)) names.emplace_back(name);
      }
    }
  }
  return names;
}

/// The formula, and what tells its model from others that have the same.
std::string title_of(const MlogitFormula& formula) {
  std::string title(trim(formula.text));
  if (!formula.nests.empty()) title += ", nested";
  if (!formula.random.empty()) title += formula.is_correlated ? ", with correlated tastes" : ", with random tastes";
  if (formula.classes > 0) title += ", with latent classes";
  return title;
}

class Expander {
 public:
  Expander(const MlogitFormula& formula, const Table& table)
      : formula_(formula),
        table_(table),
        parts_(mlogit::parse_formula(formula.text)),
        alternatives_(alternatives_of(formula, parts_, table)),
        regressors_(table, is_wide() ? alternatives_ : MlogitFormula::Pairs()) {
    for (const std::string& name : table.names()) taken_.insert(fold(name));
  }

  Model expand() {
    describe_data();
    if (parts_.has_constants) add_to(model_.choice.every.utility, coefficient("asc", {"alternative"}, reference()));
    add_generic_terms();
    for (const Regressor& each : regressors_of(parts_.personal, parts_.has_constants))
      add(coefficient("b_" + each.label, {"alternative"}, reference()), each);
    for (const Regressor& each : regressors_of(parts_.specific, true))
      add(coefficient("b_" + each.label, {"alternative"}), each);
    if (model_.parameters.empty()) refuse("The formula {} has nothing to estimate.", quote(formula_.text));
    require_own_columns();
    add_nests();
    add_classes();
    return parse_model(to_toml(model_), "the formula's model");
  }

 private:
  [[nodiscard]] bool is_wide() const { return formula_.situation.empty(); }

  [[nodiscard]] std::string reference() const {
    const std::vector<std::string> names = names_of(alternatives_);
    std::string name = formula_.reference.value_or(names[0]);
    if (std::ranges::count(names, fold(name), fold) == 0)
      refuse("The reference {} is not an alternative. There are {}.", quote(name), list_of(names));
    return name;
  }

  /// A name like `wanted` that no column and nothing else in the model has.
  std::string fresh_name(const std::string& wanted) {
    std::string name = as_word(wanted);
    for (int number = 2; !taken_.insert(fold(name)).second; ++number)
      name = fmt::format("{}_{}", as_word(wanted), number);
    return name;
  }

  /// Declares a parameter, and gives it as an expression. `base` is the level of its first index that stays at 0.
  std::string declare(const std::string& wanted, const std::vector<std::string>& indices,
                      const std::optional<std::string>& base) {
    Model::Parameter& parameter = model_.parameters.emplace_back(Model::Parameter{fresh_name(wanted)});
    if (base) {
      parameter.base.assign(indices.size(), "*");
      parameter.base[0] = *base;
    }
    return indices.empty() ? parameter.name : fmt::format("{}[{}]", parameter.name, fmt::join(indices, ", "));
  }

  /// The same for one that each class has to itself.
  std::string coefficient(const std::string& wanted, std::vector<std::string> indices = {},
                          const std::optional<std::string>& base = {}) {
    if (formula_.classes > 0) indices.emplace_back("class");
    return declare(wanted, indices, base);
  }

  /// Calls `put` with each alternative that has a value, or else once for all.
  template <class Put>
  void for_each_value(const std::vector<std::string>& values, const Put& put) {
    if (is_same_for_all(values)) return values[0].empty() ? void() : put(model_.choice.every, values[0]);
    for (std::size_t index = 0; index < values.size(); ++index) {
      if (!values[index].empty()) put(model_.choice.alternatives[index], values[index]);
    }
  }

  void set_key(std::optional<Formula> Model::Alternative::*key, const std::string& expression) {
    for_each_value(regressors_.values_of(expression),
                   [&](Model::Alternative& alternative, const std::string& value) { alternative.*key = {value}; });
  }

  void add(const std::string& taste, const Regressor& regressor) {
    for_each_value(regressor.values, [&](Model::Alternative& alternative, const std::string& value) {
      add_to(alternative.utility, fmt::format("{} * {}", taste, value));
    });
  }

  [[nodiscard]] std::vector<Regressor> regressors_of(const std::vector<Term>& part, bool has_constant) const {
    std::vector<Regressor> all;
    for (const Term& term : part) {
      const std::vector<Regressor> own = regressors_.of(term, part, has_constant);
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }

  void describe_data() {
    model_.name = title_of(formula_);
    Model::Data& data = model_.data;
    data.situation = as_formulas(formula_.situation);
    data.panel = as_formulas(formula_.panel);
    data.cluster = as_formulas(formula_.cluster);
    if (formula_.alternative) data.alternative = {*formula_.alternative};
    if (formula_.weight) data.weight = {*formula_.weight};
    for (const auto& [name, id] : alternatives_) model_.choice.alternatives.push_back({name, {id}});
    if (formula_.available) set_key(&Model::Alternative::available, *formula_.available);
    if (parts_.mark.empty()) {
      model_.choice.picks = as_formulas(parts_.picks);
    } else {
      set_key(parts_.mark == "rank" ? &Model::Alternative::rank : &Model::Alternative::count, parts_.picks[0]);
    }
  }

  /// For each generic term, or null for a fixed taste.
  [[nodiscard]] std::vector<const Distribution*> distributions_of_terms() const {
    if (formula_.is_correlated && formula_.random.empty()) refuse("`correlated` needs some `random` tastes.");
    std::vector<const Distribution*> all(parts_.generic.size());
    for (const auto& [text, name] : formula_.random) {
      const std::vector<Term> terms = mlogit::parse_terms(text);
      const auto found = std::ranges::find_if(
          parts_.generic, [&](const Term& term) { return terms.size() == 1 && mlogit::is_same_term(term, terms[0]); });
      if (found == parts_.generic.end())
        refuse("{} is to be random, but is not a term in the first part of the formula.", quote(text));
      all[static_cast<std::size_t>(found - parts_.generic.begin())] = &distribution_called(name);
    }
    return all;
  }

  void add_generic_terms() {
    const std::vector<const Distribution*> random = distributions_of_terms();
    for (std::size_t index = 0; index < random.size(); ++index) {
      for (const Regressor& each : regressors_.of(parts_.generic[index], parts_.generic, true)) {
        const bool is_common = is_wide() && is_same_for_all(each.values) && !each.values[0].empty();
        if (is_common && std::ranges::count(names_in(each.values[0]), "alternative") == 0) {
          refuse(
              "{} is the same for all alternatives, so one coefficient for it has no effect. Put it after a |, or "
              "give `situation` if the data is long.",
              quote(each.values[0]));
        }
        const std::string mean = coefficient("b_" + each.label);
        add(random[index] != nullptr ? random_taste(mean, each.label, *random[index]) : mean, each);
      }
    }
  }

  /// Defines it, and gives its name. Correlated tastes have a row of a Cholesky factor each.
  std::string random_taste(const std::string& mean, const std::string& label, const Distribution& distribution) {
    if (formula_.is_correlated && distribution.draw != "normal")
      refuse("Only normal and lognormal tastes can be correlated, not {} ones.", distribution.name);
    model_.draws.push_back({fresh_name("z_" + label), {std::string(distribution.draw)}});
    std::string sum = mean;
    for (const Model::Draw& draw : std::span(model_.draws).last(formula_.is_correlated ? model_.draws.size() : 1)) {
      const std::string name = formula_.is_correlated ? "chol_" + label + draw.name.substr(1) : "sd_" + label;
      sum += fmt::format(" + {} * {}", coefficient(name), draw.name);
    }
    if (!distribution.link.empty()) sum = fmt::format("{}({})", distribution.link, sum);
    return model_.definitions.emplace_back(Model::Named{fresh_name("taste_" + label), {sum}}).name;
  }

  /// An alternative may have no columns, unless each variable has one for something that is no alternative.
  void refuse_another_name_for(const std::string& bare) const {
    std::optional<std::set<std::string>> common;
    for (const std::string& variable : variables_of({&parts_.generic, &parts_.specific})) {
      const auto words = regressors_.strangers_beside(variable);
      if (!common) common = words;
      if (words) std::erase_if(*common, [&](const std::string& word) { return !words->contains(word); });
    }
    if (!common || common->empty()) return;
    refuse(
        "The alternative {0} has no column for any term, but {1} has one for each. If they are the same, call it {1} "
        "in "
        "`alternatives`. If not, drop those columns from the data.",
        quote(bare), quote(*common->begin()));
  }

  /// A value of the choice without any column is more often a code for no answer than an alternative.
  void require_own_columns() const {
    const std::vector<Model::Alternative>& all = model_.choice.alternatives;
    const auto has_terms = [](const Model::Alternative& each) { return each.utility.has_value(); };
    const auto bare = std::ranges::find_if_not(all, has_terms);
    if (bare == all.end() || std::ranges::none_of(all, has_terms)) return;
    if (!formula_.alternatives.empty()) return refuse_another_name_for(bare->name);
    refuse(
        "{} is among the choices, but has no column for any term. Drop its rows or, if it is an alternative, list "
        "them all in `alternatives`.",
        quote(bare->name));
  }

  void add_nests() {
    for (const auto& [name, members] : formula_.nests) {
      if (members.size() == 1) continue;  // An alternative alone has no λ.
      Model::Nest& nest = model_.choice.nests.emplace_back(Model::Nest{name, {fresh_name("lambda_" + name)}});
      for (const std::string& member : members) nest.members.push_back({member, {"1"}});
      model_.parameters.push_back(default_parameter(model_, nest.lambda.text));
    }
  }

  void add_classes() {
    if (formula_.membership && formula_.classes == 0) refuse("`membership` needs a number of `classes`.");
    if (formula_.classes == 0) return;
    std::string membership = declare("class_constant", {"class"}, "1");
    const std::vector<Term> terms = mlogit::parse_terms(formula_.membership.value_or("1"));
    const mlogit::Regressors of_people(table_);
    for (const Term& term : terms) {
      for (const Regressor& each : of_people.of(term, terms, true))
        membership += fmt::format(" + {} * {}", declare("class_" + each.label, {"class"}, "1"), each.values[0]);
    }
    model_.classes = {formula_.classes, {membership}};
  }

  const MlogitFormula& formula_;
  const Table& table_;
  mlogit::Parts parts_;
  MlogitFormula::Pairs alternatives_;
  mlogit::Regressors regressors_;
  std::set<std::wstring> taken_;
  Model model_;
};

}  // namespace

std::vector<ColumnRequest> columns_to_expand(const MlogitFormula& formula, std::span<const std::string> names) {
  const mlogit::Parts parts = mlogit::parse_formula(formula.text);
  const std::vector<Term> membership = mlogit::parse_terms(formula.membership.value_or("1"));
  std::set<std::wstring> variables;
  for (const std::string& name : variables_of({&parts.generic, &parts.personal, &parts.specific, &membership}))
    variables.insert(fold(name));
  if (formula.alternative) variables.insert(fold(without_backquotes(*formula.alternative)));
  for (const std::string& pick : parts.picks) {
    for (const std::string_view name : names_in(pick)) variables.insert(fold(name));
  }
  std::vector<ColumnRequest> columns;
  for (const std::string& name : names) {
    const std::wstring folded = fold(name);
    const auto fits = [&](const std::wstring& variable) {
      return formula.situation.empty() ? folded.starts_with(variable) || folded.ends_with(variable)
                                       : folded == variable;
    };
    if (std::ranges::any_of(variables, fits)) columns.push_back({name});
  }
  return columns;
}

Model expand(const MlogitFormula& formula, const Table& table) {
  if (formula.alternative && formula.situation.empty())
    refuse("`alternative` is for long data, which needs `situation` too.");
  return Expander(formula, table).expand();
}

}  // namespace logsum
