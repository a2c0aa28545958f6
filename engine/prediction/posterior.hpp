// What people's earlier choices say about their classes and tastes.
#pragma once

#include <unordered_map>

#include "engine/mixing/mixture.hpp"

namespace logsum {

class Posterior {
 public:
  /// The likelihood is that of the earlier choices, and must outlive it.
  Posterior(const Likelihood& earlier, const Vector& x);

  /// The same person among the earlier ones, if they are there.
  [[nodiscard]] std::optional<std::uint32_t> find(const Population& population, std::size_t person) const;

  [[nodiscard]] double probability(std::uint32_t known, std::size_t latent_class) const {
    return probabilities_(known, static_cast<optimize::Index>(latent_class));
  }

  /// This thread's workspace, with the person's nodes in that class weighted by their choices.
  Person& condition(std::uint32_t known, std::size_t latent_class) const;

  /// That of later choices, given these.
  [[nodiscard]] double log_likelihood(const Likelihood& later) const;

  [[nodiscard]] const ChainRule& point(std::size_t latent_class) const { return points_[latent_class]; }

 private:
  const Mixture& earlier_;
  Vector x_;
  Matrix probabilities_;  ///< By person and class.
  std::vector<ChainRule> points_;
  std::unordered_map<std::uint64_t, std::uint32_t> people_;  ///< By their seeds, which follow from their ids.
  mutable tbb::enumerable_thread_specific<Person> workspaces_;
};

}  // namespace logsum
