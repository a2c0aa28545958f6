// Among thousands of useless candidates, several pass BIC's ln N by chance. So the k-th term must also pass Benjamini
// and Hochberg's test, with a p below k times the share of false terms that is allowed, over the number of candidates.
#include "engine/search/hurdle.hpp"

#include <boost/math/special_functions/erf.hpp>

namespace logsum::searching {
namespace {

constexpr double false_share = 0.05;
/// The best of all places for a threshold beats the right one by this much about one time in twenty.
constexpr double price_of_moving = 7;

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

Hurdle::Hurdle(const Candidates& candidates, const std::string& criterion, double sample_size, std::size_t tried)
    : candidates_(candidates),
      penalty_(criterion == "bic" ? std::log(sample_size) : 2),
      tried_(criterion == "bic" ? static_cast<double>(tried) : 0) {}

double Hurdle::height(std::size_t added) const {
  if (tried_ == 0) return penalty_;
  const double p = false_share * std::clamp(static_cast<double>(added), 1.0, tried_) / tried_;
  return std::max(penalty_, 2 * std::pow(boost::math::erfc_inv(p), 2));
}

double Hurdle::surcharge(const Term& term) const { return candidates_.has_moved_threshold(term) ? price_of_moving : 0; }

std::size_t Hurdle::added_in(const Selection& selection) const {
  return std::ranges::count_if(selection.terms, [&](const Term& term) { return !candidates_.is_required(term); });
}

}  // namespace logsum::searching
