// Drawing batches. Boost's generators give the same numbers with every standard library.
#pragma once

#include <boost/random/mersenne_twister.hpp>

#include "engine/optimize/objective.hpp"

namespace logsum::optimize {

class Sampler {
 public:
  /// With `in_parts`, uniform batches come from a partition that stays the same while their size does.
  Sampler(const FiniteSum& sum, std::uint64_t seed, bool in_parts) : sum_(sum), random_(seed), in_parts_(in_parts) {}

  [[nodiscard]] const FiniteSum& sum() const { return sum_; }
  [[nodiscard]] Stage whole() const { return {sum_.whole(), true}; }

  /// About `rows` rows, without replacement; the whole if that is all of them.
  Stage uniform(double rows);

  /// An evenly spaced sample of about `share` of the units in proportion to their importance, weighted by its inverse.
  /// No later one will take more than `largest_share`. The sum must be divisible.
  Sample by_importance(double share, double largest_share);

 private:
  void shuffle_front(std::size_t count);

  const FiniteSum& sum_;
  boost::random::mt19937_64 random_;
  bool in_parts_;
  std::vector<std::uint32_t> deck_;
  std::size_t parts_ = 0;
  Pool pool_;
  double total_importance_ = 0;
};

}  // namespace logsum::optimize
