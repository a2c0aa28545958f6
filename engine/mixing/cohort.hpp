// A few people, with a SIMD lane for each, and their situations packed to match.
#pragma once

#include "engine/mixing/draw_frames.hpp"

namespace logsum {

/// The situations that a cohort has in one component: a block of everyone's first, one of everyone's second, and so on.
/// With draws, the frames must have the tastes of each lane. Each function returns false if an index has no value.
class CohortBlocks {
 public:
  CohortBlocks(const Component& component, const Population& population, std::span<const std::uint32_t> people,
               kernels::Arena& storage);

  /// Adds to each person's lane.
  bool add_log_likelihoods(const ChainRule& values, DrawFrames& frames, double* sums) const;
  /// Adds each person's gradient to their lane and, with `Order::hessian`, the second derivatives times their weight.
  bool differentiate(const ChainRule& point, const double* weights, DrawFrames& frames, kernels::ColumnSum& scores,
                     kernels::HalfMatrix& hessian) const;
  /// Adds to the weighted sum of squares of each coordinate.
  bool add_squares(const ChainRule& point, const double* weights, DrawFrames& frames, double* squares) const;

 private:
  /// A block's rows belong to consecutive lanes.
  struct Place {
    std::size_t first_lane;
    /// By row: 1, or 0 where the person has no such situation, and another's stands in. Null if all have theirs.
    const double* is_present;
  };

  void add_blocks(std::span<std::uint32_t> by_lane, kernels::Arena& storage);
  template <class Visit>
  bool for_each_frame(const ChainRule& point, const double* weights, DrawFrames& frames, const Visit& visit) const;

  const Component* component_;
  std::size_t lanes_;
  std::vector<PackedBlock> blocks_;
  std::vector<Place> places_;  ///< By block.
};

struct Cohort {
  std::vector<std::uint32_t> people;
  std::size_t lanes = 0;
  const double* weights = nullptr;  ///< By lane, with 0 for padding.
  /// That each person has, which is 1 without draws. If it is 0, people are taken one by one, with a lane for each
  /// node.
  std::size_t nodes = 0;
  std::vector<CohortBlocks> components;  ///< None in that case.
  std::optional<CohortBlocks> membership;
};

/// Some people, in cohorts.
class Cohorts {
 public:
  /// Both functions take a position among the people. `nodes` gives what `Cohort::nodes` may be for them.
  Cohorts(const Design& design, const Population& population, std::span<const std::uint32_t> people,
          const std::function<double(std::size_t)>& weight, const std::function<std::size_t(std::size_t)>& nodes);

  [[nodiscard]] std::span<const Cohort> all() const { return cohorts_; }

 private:
  tbb::enumerable_thread_specific<kernels::Arena> storage_;
  std::vector<Cohort> cohorts_;
};

}  // namespace logsum
