// Incremental Newton: a quadratic for each part of the data, refreshed in turn.
#pragma once

#include "engine/optimize/objective.hpp"

namespace logsum::optimize {

/// Each evaluation refreshes the next part at the given point, and answers from the sum of all parts' quadratics. A
/// step on that sum after every part gains in one pass what full Newton steps gain in two.
class Sweep : public Batch {
 public:
  /// Until every part has been seen, `opening`, which came from a sample of `opening_share`, stands in for the rest.
  Sweep(std::vector<std::shared_ptr<const Batch>> parts, const Point& opening, double opening_share);

  [[nodiscard]] Evaluation evaluate(const Vector& x, Order order) const override;
  [[nodiscard]] double share() const override { return 1 / static_cast<double>(parts_.size()); }

 private:
  std::vector<std::shared_ptr<const Batch>> parts_;
  Vector origin_;  ///< Every quadratic is kept as its value and derivatives here.
  Evaluation opening_;
  double opening_share_;
  mutable std::vector<Evaluation> quadratics_;
  mutable Evaluation sum_;
  mutable std::size_t refreshed_ = 0;
};

}  // namespace logsum::optimize
