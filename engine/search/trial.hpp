// A selection that has been fitted, and rid of the terms that do not earn their place.
#pragma once

#include "engine/search/hurdle.hpp"
#include "engine/search/scores.hpp"

namespace logsum::searching {

struct Evidence {
  double statistic = 0;      ///< t², by the larger of the two errors.
  double design_effect = 1;  ///< The robust variance over the classical one, and at least 1.
};

struct Trial {
  Selection selection;
  std::vector<Evidence> evidence;  ///< By term.
  std::unique_ptr<Fit> fit;
  std::unique_ptr<Scores> scores;
  std::vector<Term> rejected;

  [[nodiscard]] double loss() const { return fit->point().loss; }
};

/// No term that the search has added is left in it that is too weak, collinear, without support, carried by a handful
/// of clusters, or the cause of a value beyond its parent's bounds. It gives nothing if there is no optimum.
std::optional<Trial> try_out(const Candidates& candidates, const Hurdle& hurdle, Selection selection,
                             std::span<const double> weights);

}  // namespace logsum::searching
