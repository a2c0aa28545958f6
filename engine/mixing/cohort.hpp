// A few people, with a SIMD lane for each, and their situations packed to match.
#pragma once

#include "engine/likelihood/frame.hpp"
#include "engine/mixing/population.hpp"

namespace logsum {

/// The situations that a cohort has in one component: everyone's first, then everyone's second, and so on.
class CohortBlocks {
 public:
  CohortBlocks(const Component& component, const Population& population, std::span<const std::uint32_t> people,
               kernels::Arena& storage);

  /// Adds to each person's lane. An index without a value makes the first NaN.
  void add_log_likelihoods(const ChainRule& values, Frame& frame, double* sums) const;
  /// Adds each person's gradient to their lane and, with `Order::hessian`, the second derivatives times their weight.
  bool differentiate(const ChainRule& point, const double* weights, std::size_t lanes, Frame& frame,
                     kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) const;
  /// Adds to the sum of squares of each coordinate.
  void add_squares(const ChainRule& point, Frame& frame, double* squares) const;

 private:
  /// Rows of a block that belong to consecutive lanes.
  struct Run {
    std::uint32_t row;
    std::uint32_t lane;
    std::uint32_t length;
  };

  const Component* component_;
  std::vector<PackedBlock> blocks_;
  std::vector<std::vector<Run>> runs_;  ///< By block.
};

struct Cohort {
  std::vector<std::uint32_t> people;
  std::size_t lanes = 0;
  const double* weights = nullptr;       ///< By lane, with 0 for padding.
  std::vector<CohortBlocks> components;  ///< None with draws, which take one situation at a time.
  std::optional<CohortBlocks> membership;
};

/// Some people, in cohorts.
class Cohorts {
 public:
  Cohorts(const Design& design, const Population& population, std::span<const std::uint32_t> people,
          const std::function<double(std::size_t position)>& weight);

  [[nodiscard]] std::span<const Cohort> all() const { return cohorts_; }

 private:
  tbb::enumerable_thread_specific<kernels::Arena> storage_;
  std::vector<Cohort> cohorts_;
};

}  // namespace logsum
