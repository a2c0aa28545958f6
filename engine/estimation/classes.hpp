// The numbering of latent classes, and starts for them.
#pragma once

#include "engine/estimation/problem.hpp"

namespace logsum {

/// Numbers the classes by falling share, if that leaves the likelihood as it is. Returns whether any has changed.
bool order_classes(const Problem& problem, Vector& x);

/// The best optima often have a class with much larger coefficients than the others, and few plain starts reach them.
class ClassStarts {
 public:
  explicit ClassStarts(const Problem& problem);

  /// Whether the model has families by class, without which there is nothing to vary.
  explicit operator bool() const { return !tastes_.empty() && classes_ > 1; }

  /// Takes note of the best point so far.
  void build_on(const Vector& best);
  /// Some start afresh around the classes' mean, and the others move one of the best point's classes next to another.
  [[nodiscard]] Vector start(std::size_t number, std::uint64_t seed) const;

 private:
  const Problem& problem_;
  std::size_t classes_;
  Vector best_;
  optimize::Indices by_worth_;  ///< Its classes, from the one that it would miss the least.
  // Sets of parameters that differ only in their class.
  std::vector<optimize::Indices> tastes_;
  std::vector<optimize::Indices> memberships_;
  std::vector<bool> is_coefficient_;  ///< By parameter: whether the coordinates are linear in it.
};

}  // namespace logsum
