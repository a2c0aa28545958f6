#include "engine/mixing/integration.hpp"

#include <bit>
#include <queue>

namespace logsum {
namespace {

constexpr std::size_t few_variables = 2;
/// A variable whose variance the data lowers by a smaller share than this gets mirrored nodes.
constexpr double little_information = 0.2;

std::uint32_t first_count(std::size_t variables) {
  return variables <= 1 ? 16 : static_cast<std::uint32_t>(std::min<std::size_t>(256, std::bit_ceil(24 * variables)));
}

/// Of the variance, in one round. Errors that are far off say little about how they will fall, and the more nodes there
/// are, the more it costs to overshoot.
double most_gain_at(std::size_t variables, double mean_count) {
  if (variables <= 1) return 1000;
  return mean_count < 1000 ? 60 : mean_count < 4000 ? 10 : 3;
}

}  // namespace

Integration::Integration(const Setting& plain, std::optional<std::size_t> given)
    : setting_(plain),
      population_(plain.design, plain.simulation),
      variables_(population_.used().between.size() + population_.used().within.size()),
      is_given_(given.has_value()),
      tastes_(plain.design, population_) {
  centring_.counts.assign(population_.size(), given.value_or(first_count(population_.used().between.size())));
}

Accuracy Integration::aim() const {
  if (variables_ <= few_variables) return {0.015, 0.006, 0.005};
  return variables_ <= 2 * few_variables ? Accuracy{0.1, 0.035, 0.02} : least_accuracy;
}

bool Integration::is_content_with(const Accuracy& accuracy) const {
  const bool is_dear = centring_.mean_count() > (variables_ <= few_variables ? 500 : 2000);
  return accuracy.excess_over(is_dear ? least_accuracy : aim()) <= 1;
}

std::unique_ptr<Mixture> Integration::centred_at(const Vector& x, bool may_hold, bool has_moved) {
  const auto is_due = [&](std::size_t person) {
    return has_moved || centred_counts_.empty() || centred_counts_[person] != centring_.counts[person];
  };
  centre(setting_, population_, x, kernels::indices_where(population_.size(), is_due), centring_);
  centred_counts_ = centring_.counts;
  // A taste that the data says little about has a density whose derivatives are nearly all noise.
  const Vector information = information_in(centring_, setting_.design.classes(), population_.used().between.size());
  const double least = variables_ <= few_variables ? 0.03 : 0.15;
  centring_.held = tastes_.hold(
      x, [&](const LinearTastes::Group& group) { return may_hold && information(group.variables).minCoeff() > least; });
  centring_.mirrored = 0;
  for (std::size_t j = 0; variables_ > few_variables && j < std::min<std::size_t>(64, information.size()); ++j) {
    const bool is_held = centring_.held && std::ranges::count(centring_.held->variables, j) > 0;
    if (!is_held && information[static_cast<optimize::Index>(j)] < little_information)
      centring_.mirrored |= std::uint64_t{1} << j;
  }
  Setting own = setting_;
  own.simulation.centring = std::make_shared<Centring>(centring_);
  return std::make_unique<Mixture>(own, population_);
}

/// Doubles, again and again, the nodes of the person who gains the most for each.
bool Integration::grow(const Vector& blame, double excess) {
  const double most_gain = most_gain_at(variables_, centring_.mean_count());
  // Of a variance, with each doubling. That of a random sample would be 2.
  const double fall = variables_ <= 1 ? 16 : variables_ <= few_variables ? 6 : 3.5;
  // One difference is a noisy measure of a person's variance, so nobody's counts as much below the usual.
  std::vector<double> sorted(blame.begin(), blame.end());
  std::ranges::nth_element(sorted, sorted.begin() + blame.size() / 2);
  Vector variances = blame.array() + sorted[sorted.size() / 2];
  double left = variances.sum();
  const double goal = left / std::min(most_gain, 1.4 * excess * excess);

  std::priority_queue<std::pair<double, optimize::Index>> gains;
  const auto offer = [&](optimize::Index person) {
    if (centring_.counts[person] < most_nodes && variances[person] > 0)
      gains.emplace(variances[person] / centring_.counts[person], person);
  };
  double stuck = 0;
  for (optimize::Index person = 0; person < variances.size(); ++person) {
    offer(person);
    stuck += centring_.counts[person] < most_nodes ? 0 : variances[person];
  }
  if (centring_.mean_count() >= most_mean_nodes || !(stuck * excess * excess < left)) return false;
  double room = (most_mean_nodes - centring_.mean_count()) * static_cast<double>(population_.size());
  while (left - stuck > goal && room > 0 && !gains.empty()) {
    const optimize::Index person = gains.top().second;
    gains.pop();
    room -= centring_.counts[person];
    centring_.counts[person] *= 2;
    left -= variances[person] * (1 - 1 / fall);
    variances[person] /= fall;
    stuck += centring_.counts[person] < most_nodes ? 0 : variances[person];
    offer(person);
  }
  return true;
}

std::unique_ptr<Likelihood> integrate_at(const Setting& plain, std::optional<std::size_t> given, const Vector& x) {
  if (!Integration::centres(plain.design, given)) return make_likelihood(plain);
  Integration integration(plain, given);
  for (int round = 0;; ++round) {
    std::unique_ptr<Mixture> likelihood = integration.centred_at(x, !given, false);
    if (given) return likelihood;
    const Noise noise = measure_noise(*likelihood, x);
    const double excess = noise.log_likelihood / integration.aim().log_likelihood;
    if (!(excess > 1) || integration.is_content_with({noise.log_likelihood}) || round == 10 ||
        !integration.grow(noise.by_person, excess))
      return likelihood;
  }
}

}  // namespace logsum
