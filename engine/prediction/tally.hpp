// Adding up what a frame predicts, with the gradients of the sums.
#pragma once

#include "engine/prediction/lanes.hpp"
#include "engine/prediction/names.hpp"
#include "kernels/ragged.hpp"
#include "kernels/shares.hpp"

namespace logsum {

/// Where each sum lies among those of a forecast. The shares come first.
struct Quantities {
  optimize::Index shares = 0;
  bool has_totals = false;
  bool has_participation = false;  ///< The shares are then amounts.

  [[nodiscard]] optimize::Index logsum() const { return shares; }
  /// The logsum in money.
  [[nodiscard]] optimize::Index surplus() const { return shares + 1; }
  /// The first of them. Each is a share's probabilities times the measure.
  [[nodiscard]] optimize::Index totals() const { return shares + 2; }
  [[nodiscard]] optimize::Index participation() const { return totals() + (has_totals ? shares : 0); }
  [[nodiscard]] optimize::Index size() const { return participation() + (has_participation ? shares : 0); }
};

/// Adds some lanes to a matrix with a row for each quantity. Its last column has the sums, and any others their
/// gradients by coordinate.
class Tally {
 public:
  Tally(Matrix& sums, const Lanes& lanes, const Situations& all, const ShareNames& names)
      : sums_(sums), lanes_(lanes), all_(all), names_(names), arena_(lanes.arena()) {}

  /// A quantity with a value and a gradient in each lane.
  void add(optimize::Index quantity, const double* values, kernels::Columns slopes, const Factor& weights);

  /// Each alternative's probability, times any `measure`, to the quantities from `first` on.
  void add(optimize::Index first, const kernels::Shares& shares, const double* measure, const Factor& weights);
  void add(optimize::Index first, const kernels::RaggedShares& shares, const double* measure, const Factor& weights);

  void add_logsum(optimize::Index quantity, const kernels::Shares& shares, const Factor& weights) {
    add(quantity, shares.logsum, shares.of_logsum, weights);
  }
  void add_logsum(optimize::Index quantity, const kernels::RaggedShares& shares, const Factor& weights);

 private:
  /// The weights themselves, for the sums, and their gradient.
  [[nodiscard]] kernels::Columns with_slopes(const Factor& weights) const;
  /// The same, added up over the rows that share each set.
  [[nodiscard]] kernels::Columns by_set(const Factor& weights) const;
  void add_products(optimize::Index quantity, kernels::Columns columns, const double* factor, std::size_t lanes);
  void add_to_share(optimize::Index first, std::size_t slot, kernels::Columns columns, const double* factor);

  Matrix& sums_;
  const Lanes& lanes_;
  const Situations& all_;
  const ShareNames& names_;
  kernels::Arena& arena_;
};

}  // namespace logsum
