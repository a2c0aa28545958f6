// The likelihood of a model with some terms, and its optimum over any selection of them.
#pragma once

#include <map>

#include "engine/likelihood/likelihood.hpp"
#include "engine/search/candidates.hpp"

namespace logsum::searching {

/// Only these terms are packed, sorted by their own segments, so a pass costs no more than in an estimation.
class Fit {
 public:
  /// The weights are by observation, or empty, and must outlive it.
  Fit(const Candidates& candidates, std::span<const Term> terms, std::span<const double> weights);

  /// Goes to the selection's values, with all other terms at rest, without evaluating anything.
  void move_to(const Selection& selection);
  /// Goes on to the selection's optimum, and gives it those values. Returns false if it finds none.
  [[nodiscard]] bool optimise(Selection& selection);

  /// Among the likelihood's parameters. A parent's is its own number.
  [[nodiscard]] Index position(const Term& term) const {
    return term.segment.empty() ? static_cast<Index>(term.parent) : positions_.at(term);
  }
  [[nodiscard]] std::span<const double> weights() const { return weights_; }

  // These need `move_to` or `optimise`.
  [[nodiscard]] const Likelihood& likelihood() const { return *likelihood_; }
  /// The terms that are not selected are held.
  [[nodiscard]] const optimize::Space& space() const { return space_; }
  [[nodiscard]] const optimize::Point& point() const { return point_; }

 private:
  const Candidates& candidates_;
  std::span<const double> weights_;
  Model model_;
  Design design_;
  std::map<Term, Index> positions_;
  std::unique_ptr<Likelihood> likelihood_;
  optimize::Space space_;
  optimize::Point point_;
};

}  // namespace logsum::searching
