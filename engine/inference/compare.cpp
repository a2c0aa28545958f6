#include "engine/compare.hpp"

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

bool same_observations(const Results& a, const Results& b) {
  return a.observations == b.observations && a.fingerprint == b.fingerprint;
}

std::string reason_to_withhold(const Results& small, const Results& large) {
  const auto either = [&](const auto& test) { return test(small) || test(large); };
  if (either([](const Results& r) { return !r.converged; })) return "a model is not at an identified optimum";
  if (!same_observations(small, large)) return "they use different observations, or another order of rows";
  if (either([](const Results& r) { return r.has_sampling_weights; }))
    return "with sampling weights the statistic is not chi-squared";
  // A mixed model's likelihood accounts for its panel. Any other clustering is left to the robust errors.
  const bool models_panel = large.simulation.draws > 0 && large.people > 0;
  if (either([&](const Results& r) { return r.clusters > 0 && !(models_panel && r.clusters == large.people); })) {
    return "with clustered observations the statistic is not chi-squared";
  }
  if (small.degrees_of_freedom == large.degrees_of_freedom) return "they have the same number of parameters";
  if (large.log_likelihood < small.log_likelihood - 1e-4)
    return "the larger model fits worse, so the smaller is no restriction of it";
  return "";
}

Comparison::Test test(const std::vector<Results>& models, std::size_t a, std::size_t b) {
  if (models[a].degrees_of_freedom > models[b].degrees_of_freedom) std::swap(a, b);
  const Results& small = models[a];
  const Results& large = models[b];
  Comparison::Test result{.restricted = a, .unrestricted = b, .withheld = reason_to_withhold(small, large)};
  if (!result.withheld.empty()) return result;
  result.statistic = std::max(0.0, 2 * (large.log_likelihood - small.log_likelihood));
  result.degrees_of_freedom = large.degrees_of_freedom - small.degrees_of_freedom;
  result.p = boost::math::gamma_q(static_cast<double>(result.degrees_of_freedom) / 2, result.statistic / 2);
  if (small.family != large.family) result.caution = "conservative, since the restriction lies on a bound";
  return result;
}

}  // namespace

Comparison compare(std::vector<Results> models, std::vector<std::string> names) {
  if (models.size() < 2 || names.size() != models.size())
    refuse("A comparison needs at least two results, each with a name.");
  Comparison comparison{std::move(names), std::move(models), {}};
  for (std::size_t a = 0; a < comparison.models.size(); ++a) {
    comparison.same_observations &= same_observations(comparison.models[0], comparison.models[a]);
    for (std::size_t b = a + 1; b < comparison.models.size(); ++b)
      comparison.tests.push_back(test(comparison.models, a, b));
  }
  return comparison;
}

}  // namespace logsum
