// What a term must show to earn its place.
#pragma once

#include "engine/search/candidates.hpp"

namespace logsum::searching {

/// Clusters that must pull a term up, and as many that must pull it down. In a choice they are those that did choose
/// its alternative, and those that did not.
inline constexpr double least_support = 10;

/// Whether a term with these scores in the clusters has that support.
bool is_supported(std::span<const double> by_cluster, const Clusters& clusters);

class Hurdle {
 public:
  Hurdle(const Candidates& candidates, const std::string& criterion, double sample_size, std::size_t tried);

  /// The least t² of a term in a model to which the search has added so many.
  [[nodiscard]] double height(std::size_t added) const;
  /// What this term needs beyond that.
  [[nodiscard]] double surcharge(const Term& term) const;
  [[nodiscard]] std::size_t added_in(const Selection& selection) const;

 private:
  const Candidates& candidates_;
  double penalty_;  ///< The criterion's, for a parameter.
  double tried_;    ///< 0 if the number of candidates does not count.
};

}  // namespace logsum::searching
