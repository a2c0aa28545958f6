// How many nodes each person gets, and where. The number grows for those whose integrals are the least accurate.
#pragma once

#include "engine/mixing/centring.hpp"
#include "engine/mixing/noise.hpp"

namespace logsum {

/// Simulation errors.
struct Accuracy {
  double log_likelihood = NAN;
  double estimates = NAN;  ///< The largest, in standard errors.
  double errors = NAN;     ///< The largest of any standard error, relative to it.

  /// How many times too large the worst of them is.
  [[nodiscard]] double excess_over(const Accuracy& limits) const {
    return std::fmax(log_likelihood / limits.log_likelihood,
                     std::fmax(estimates / limits.estimates, errors / limits.errors));
  }
};

/// A run that chooses its own nodes fails beyond these.
inline constexpr Accuracy least_accuracy{0.15, 0.05, 0.04};

class Integration {
 public:
  /// Fewer draws than this stay plain, because centring them would cost more than they do.
  static constexpr std::size_t least_centred = 128;
  static constexpr std::uint32_t most_nodes = 1 << 17;  ///< For one person.
  static constexpr double most_mean_nodes = 30'000;     ///< Beyond this for each, nobody gets more.

  [[nodiscard]] static bool centres(const Design& design, std::optional<std::size_t> given) {
    return design.has_draws() && given.value_or(least_centred) >= least_centred;
  }

  /// `given` is the number of nodes for each person, if it is not to be chosen.
  Integration(const Setting& plain, std::optional<std::size_t> given);

  [[nodiscard]] bool is_given() const { return is_given_; }
  /// Few variables make accuracy cheap, so it is higher than `least_accuracy`.
  [[nodiscard]] Accuracy aim() const;
  /// A likelihood with sharp edges makes that dear after all, and then `least_accuracy` will do.
  [[nodiscard]] bool is_content_with(const Accuracy& accuracy) const;

  /// With `may_hold`, the nodes stay still in those tastes that the data tells enough about. Unless `x`
  /// `has_moved`, only those who have got more nodes are centred again.
  [[nodiscard]] std::unique_ptr<Mixture> centred_at(const Vector& x, bool may_hold, bool has_moved);
  /// For a point that has nothing to do with the last.
  void forget_centres() {
    centring_.shapes.clear();
    centred_counts_.clear();
  }

  /// Adds nodes that should make the errors `excess` times smaller, given each person's part in their variance. Returns
  /// false if those who need more have all that they may.
  bool grow(const Vector& blame, double excess);

 private:
  Setting setting_;
  Population population_;
  std::size_t variables_;
  bool is_given_;
  LinearTastes tastes_;
  Centring centring_;
  std::vector<std::uint32_t> centred_counts_;  ///< At the last centring.
};

/// A likelihood that is accurate at `x`, or that has the `given` number of draws.
std::unique_ptr<Likelihood> integrate_at(const Setting& plain, std::optional<std::size_t> given, const Vector& x);

}  // namespace logsum
