// What a term must show to earn its place.
#pragma once

#include "engine/search/candidates.hpp"

namespace logsum::searching {

/// Clusters that must pull a term up, and as many that must pull it down. In a choice they are those that did choose
/// its alternative, and those that did not.
inline constexpr double least_support = 10;
/// The fewest clusters of equal influence that an estimate may rest on.
inline constexpr double least_carriers = 8;

/// Whether a term with these scores in the clusters has that support.
bool is_supported(std::span<const double> by_cluster, const Clusters& clusters);

class Hurdle {
 public:
  /// `counts` are those of the candidates with no condition, with one, and so on.
  Hurdle(const Candidates& candidates, const std::string& criterion, double sample_size,
         std::vector<std::size_t> counts);

  /// The least t² of each kind of term in a model to which the search has added so many.
  class Heights {
   public:
    Heights(const Hurdle& hurdle, std::size_t added);
    double operator()(const Term& term) const;

   private:
    const Candidates& candidates_;
    std::vector<double> by_depth_;
  };
  [[nodiscard]] Heights heights(std::size_t added) const { return {*this, added}; }
  [[nodiscard]] std::size_t added_in(const Selection& selection) const;

 private:
  const Candidates& candidates_;
  double penalty_;  ///< The criterion's, for a parameter.
  bool limits_false_terms_;
  std::vector<std::size_t> counts_;
};

}  // namespace logsum::searching
