#include "engine/compare.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>

#include "engine/inference/restriction.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

bool same_observations(const Results& a, const Results& b) {
  return a.observations == b.observations && a.fingerprint == b.fingerprint;
}

/// Why no test holds for the pair, if none does.
std::string reason_against_any_test(const Results& small, const Results& large) {
  const auto either = [&](const auto& test) { return test(small) || test(large); };
  if (either([](const Results& r) { return !r.converged; })) return "a model is not at an identified optimum";
  if (either([](const Results& r) { return !r.calibration.empty(); })) return "a calibrated model has no fit";
  if (!same_observations(small, large)) return "they use different observations, or another order of rows";
  if (either([](const Results& r) { return r.has_sampling_weights; }))
    return "with sampling weights the statistic is not chi-squared";
  // A mixed model's likelihood accounts for its panel. Any other clustering is left to the robust errors.
  const bool models_panel = (large.simulation.draws > 0 || !large.classes.empty()) && large.people > 0;
  const auto is_clustered = [&](const Results& r) {
    const bool has_one_each = static_cast<double>(r.clusters) == r.sample_size;
    return r.clusters > 0 && !has_one_each && !(models_panel && r.clusters == large.people);
  };
  if (either(is_clustered)) return "with clustered observations the statistic is not chi-squared";
  return "";
}

std::string reason_against_families(const Results& small, const Results& large) {
  if (std::max<std::size_t>(1, small.classes.size()) != std::max<std::size_t>(1, large.classes.size()))
    return "between numbers of classes the statistic is not chi-squared; go by BIC";
  const bool are_alike =
      std::ranges::equal(small.outcomes, large.outcomes, {}, &Results::Outcome::family, &Results::Outcome::family);
  return are_alike ? "" : "their outcomes are of different families";
}

std::string reason_against_nesting(const Results& small, const Results& large, const Objection& objection) {
  if (small.degrees_of_freedom == large.degrees_of_freedom) return "they have the same number of parameters";
  if (!objection.certain.empty()) return "the larger model cannot have " + objection.certain;
  if (large.log_likelihood < small.log_likelihood - 1e-4)
    return "the larger model fits worse, so the smaller is no restriction of it";
  return "";
}

void find_likelihood_ratio(const Results& small, const Results& large, const Objection& objection,
                           Comparison::Test& test) {
  test.statistic = std::max(0.0, 2 * (large.log_likelihood - small.log_likelihood));
  test.degrees_of_freedom = large.degrees_of_freedom - small.degrees_of_freedom;
  test.p = boost::math::gamma_q(static_cast<double>(test.degrees_of_freedom) / 2, test.statistic / 2);
  std::vector<std::string> cautions;
  if (!objection.possible.empty())
    cautions.push_back("valid only if the larger model's own terms can make " + objection.possible);
  if (small.family != large.family) cautions.emplace_back("conservative, since the restriction lies on a bound");
  test.caution = fmt::format("{}", fmt::join(cautions, "; "));
}

/// If model 1 is true, model 2's adjusted ρ² exceeds it by z with a chance of at most Φ(−√(−2 z L₀ + K₂ − K₁)).
Comparison::NonNestedTest ben_akiva_swait(const std::vector<Results>& models, std::size_t a, std::size_t b) {
  if (models[b].aic() < models[a].aic()) std::swap(a, b);
  const Results& preferred = models[a];
  const Results& other = models[b];
  const double gain = other.aic() - preferred.aic();  // −2 z L₀
  const double square =
      gain + static_cast<double>(preferred.degrees_of_freedom) - static_cast<double>(other.degrees_of_freedom);
  return {.preferred = a,
          .other = b,
          .difference = gain / (-2 * preferred.null_log_likelihood),
          .p = square < 0 ? 1 : std::erfc(std::sqrt(square / 2)) / 2};
}

void add_tests(Comparison& comparison, const std::vector<Reach>& reaches, std::size_t a, std::size_t b) {
  const std::vector<Results>& models = comparison.models;
  if (models[a].degrees_of_freedom > models[b].degrees_of_freedom) std::swap(a, b);
  const Results& small = models[a];
  const Results& large = models[b];
  Comparison::Test& test = comparison.tests.emplace_back(
      Comparison::Test{.restricted = a, .unrestricted = b, .withheld = reason_against_any_test(small, large)});
  if (!test.withheld.empty()) return;
  const auto add_non_nested_test = [&] {
    // It is made for discrete outcomes, which alone have a null model.
    if (std::isfinite(small.null_log_likelihood + large.null_log_likelihood))
      comparison.non_nested_tests.push_back(ben_akiva_swait(models, a, b));
  };
  if (test.withheld = reason_against_families(small, large); !test.withheld.empty()) return add_non_nested_test();
  const Objection objection = objection_to_restriction(reaches[a], reaches[b]);
  test.withheld = reason_against_nesting(small, large, objection);
  if (test.withheld.empty()) find_likelihood_ratio(small, large, objection, test);
  if (!test.withheld.empty() || !objection.possible.empty()) add_non_nested_test();
}

}  // namespace

Comparison compare(std::vector<Results> models, std::vector<std::string> names) {
  if (models.size() < 2 || names.size() != models.size())
    refuse("A comparison needs at least two results, each with a name.");
  Comparison comparison{std::move(names), std::move(models), {}};
  std::vector<Reach> reaches(comparison.models.size());
  std::ranges::transform(comparison.models, reaches.begin(),
                         [](const Results& model) { return model.converged ? reach_of(model) : Reach{}; });
  for (std::size_t a = 0; a < comparison.models.size(); ++a) {
    comparison.same_observations &= same_observations(comparison.models[0], comparison.models[a]);
    for (std::size_t b = a + 1; b < comparison.models.size(); ++b) add_tests(comparison, reaches, a, b);
  }
  return comparison;
}

}  // namespace logsum
