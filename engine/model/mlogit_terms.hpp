// The syntax of a formula like mlogit's.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace logsum::mlogit {

struct Variable {
  std::string expression;
  bool is_factor = false;  ///< It was written as factor(x), so its numbers are categories.

  bool operator==(const Variable&) const = default;
};

/// The product of some variables, written a:b.
using Term = std::vector<Variable>;

struct Parts {
  std::string mark;                ///< "rank" or "count", if the left side is one of those.
  std::vector<std::string> picks;  ///< The expressions on the left side.
  std::vector<Term> generic, personal, specific;
  bool has_constants = true;
};

Parts parse_formula(std::string_view text);

/// A right side of one part.
std::vector<Term> parse_terms(std::string_view text);

/// Whether they have the same variables, in any order.
bool is_same_term(const Term& a, const Term& b);

/// Throws `InputError` unless the text consists of the words of the expression language.
void check_words(std::string_view expression);

}  // namespace logsum::mlogit
