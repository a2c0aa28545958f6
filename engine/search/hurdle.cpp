// Among thousands of useless candidates, several pass BIC's ln N by chance. So the k-th term must also pass Benjamini
// and Hochberg's test, with a p below k times the share of false terms that is allowed, over the number of candidates.
// Each depth of segment has an equal part of that share, so the few plain terms need less than the many narrow ones.
#include "engine/search/hurdle.hpp"

#include <boost/math/special_functions/erf.hpp>

#include <algorithm>

namespace logsum::searching {
namespace {

/// The share of false terms that is allowed grows with the model. A few terms are read one by one, and each must be
/// true. Many are there to predict, and BIC's own penalty then takes over.
double false_share(std::size_t added) {
  constexpr double few = 15;
  constexpr double many = 75;
  return std::lerp(0.03, 0.5, std::clamp((static_cast<double>(added) - few) / (many - few), 0.0, 1.0));
}

/// The best of all places for a threshold seldom beats the right one by this much.
constexpr double price_of_moving = 5;

}  // namespace

bool is_supported(std::span<const double> by_cluster, const Clusters& clusters) {
  double up = 0;
  double down = 0;
  for (std::size_t cluster = 0; cluster < clusters.size(); ++cluster) {
    up += by_cluster[cluster] > 0 ? clusters.copies(cluster) : 0;
    down += by_cluster[cluster] < 0 ? clusters.copies(cluster) : 0;
    if (std::min(up, down) >= least_support) return true;
  }
  return false;
}

Hurdle::Hurdle(const Candidates& candidates, const std::string& criterion, double sample_size,
               std::vector<std::size_t> counts)
    : candidates_(candidates),
      penalty_(criterion == "bic" ? std::log(sample_size) : 2),
      limits_false_terms_(criterion == "bic"),
      counts_(std::move(counts)) {}

Hurdle::Heights::Heights(const Hurdle& hurdle, std::size_t added) : candidates_(hurdle.candidates_) {
  const std::vector<std::size_t>& counts = hurdle.counts_;
  const auto depths = static_cast<double>(std::ssize(counts) - std::ranges::count(counts, 0U));
  for (const std::size_t count : counts) {
    const double p =
        false_share(added) / depths * std::min(1.0, std::max<double>(1, added) / std::max<double>(1, count));
    const double against_chance = hurdle.limits_false_terms_ ? 2 * std::pow(boost::math::erfc_inv(p), 2) : 0;
    by_depth_.push_back(std::max(hurdle.penalty_, against_chance));
  }
}

double Hurdle::Heights::operator()(const Term& term) const {
  return by_depth_[term.segment.size()] + (candidates_.has_moved_threshold(term) ? price_of_moving : 0);
}

std::size_t Hurdle::added_in(const Selection& selection) const {
  return std::ranges::count_if(selection.terms, [&](const Term& term) { return !candidates_.is_required(term); });
}

}  // namespace logsum::searching
