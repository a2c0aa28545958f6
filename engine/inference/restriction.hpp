// Whether one model can be a restriction of another, as far as their formulas tell.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/results.hpp"

namespace logsum {

/// What a model's free parameters can do, whatever they are called.
struct Reach {
  /// Names as they are written, by their folded form. The empty name stands for a constant.
  using Columns = std::map<std::wstring, std::string>;

  struct Nest {
    std::string name;
    double lambda = NAN;                    ///< NaN if it is free.
    std::map<std::string, bool> members{};  ///< The ids of the alternatives below it, and whether each share is free.
  };

  Columns weighed;               ///< Those that a free parameter acts on.
  Columns transformed;           ///< Those that one transforms, as a Box-Cox shape does.
  Columns random;                ///< Those whose effect varies with a draw.
  std::set<int> distributions;   ///< Of the draws that have an effect.
  std::size_t coefficients = 0;  ///< Distinct ones, once the utilities are multiplied out.
  std::size_t people = 0;        ///< Who each have their own draws, or 0 if each situation does.
  std::vector<Nest> nests;
};

Reach reach_of(const Results& results);

/// Both are empty if nothing speaks against the restriction.
struct Objection {
  std::string certain;  ///< What the smaller model has and the larger cannot have.
  std::string
      possible;  ///< The same, unless the larger model's own columns add up to it, which only the data can tell.
};

Objection objection_to_restriction(const Reach& small, const Reach& large);

}  // namespace logsum
