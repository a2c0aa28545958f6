// What a search chooses among: the base model's parameters, each for everyone or in a segment.
#pragma once

#include "engine/optimize/algebra.hpp"
#include "engine/options.hpp"
#include "engine/search/units.hpp"

namespace logsum::searching {

using optimize::Index;
using optimize::Indices;
using optimize::Matrix;
using optimize::Vector;

/// A parameter of the base model, or a member of one of its families.
struct Parent {
  Model::Parameter parameter;       ///< As the design has it.
  std::size_t declared = 0;         ///< Its position in the model, or its family's.
  std::vector<std::string> levels;  ///< Of a member.
  bool is_optional = false;
  bool may_depend_on_data = false;  ///< It is written in indices, and in no nest.
  bool may_split = false;
  bool is_per_person = false;  ///< It is used where nothing may vary within a person.

  /// Its value while it is left out.
  [[nodiscard]] double rest() const { return parameter.start; }
};

/// A parent itself or, with a segment, what is added to it there.
struct Term {
  std::size_t parent = 0;
  Segment segment;

  auto operator<=>(const Term&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// All the free parameters of a model, in the order in which they entered.
struct Selection {
  std::vector<Term> terms;
  std::vector<double> values;

  [[nodiscard]] std::size_t size() const { return terms.size(); }
  [[nodiscard]] bool has(const Term& term) const { return std::ranges::count(terms, term) > 0; }
  void add(Term term, double value) {
    terms.push_back(std::move(term));
    values.push_back(value);
  }
};

class Candidates {
 public:
  /// Refuses a search that names what the model or the data lacks. The table and the options must outlive it.
  Candidates(const Model& written, const Table& data, const Options& given);

  /// Whether every model has it.
  [[nodiscard]] bool is_required(const Term& term) const {
    return term.segment.empty() && !parents[term.parent].is_optional;
  }
  /// Its value while it is left out.
  [[nodiscard]] double rest(const Term& term) const { return term.segment.empty() ? parents[term.parent].rest() : 0; }
  [[nodiscard]] bool has_moved_threshold(const Term& term) const;

  /// Such as "age < 18 and cars == 0".
  [[nodiscard]] std::string expression(const Segment& segment) const;

  const Table& table;
  const Options& options;
  const Model model;  ///< Its optional parameters start at rest.
  const Design design;
  const std::vector<Parent> parents;  ///< In the order of the design's parameters.
  const std::vector<Variable> variables;
  const Units units;
  /// The candidate conditions that vary within a unit. A segment has at most one of them.
  const std::vector<Condition> inner_conditions;
};

}  // namespace logsum::searching
