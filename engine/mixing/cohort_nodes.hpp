// The average over few nodes for each of many people, by the formula in person.hpp.
//
// A frame of one person's sixteen nodes costs far more to set up than to compute. So here each person has a SIMD lane,
// and the nodes take turns, as classes do.
#pragma once

#include "engine/mixing/cohort.hpp"
#include "engine/mixing/person.hpp"

namespace logsum {

/// One thread's workspace.
class CohortNodes {
 public:
  CohortNodes(const Design& design, const Population& population) : frames(design, population) {}

  /// Adds each person's log likelihood to their lane. Returns false if one has no value. Without a centring, people get
  /// the cohort's number of plain draws.
  bool condition(const Cohort& cohort, const ClassPoint& at, Person& person, double* log_likelihoods);

  /// After that: adds each person's ḡ to their lane of `scores`, and the second derivatives times their weight. The
  /// products of gradients go to `by_variable`, because there can be several times as many coordinates as variables.
  bool differentiate(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                     kernels::HalfMatrix& hessian, kernels::HalfMatrix& by_variable);

  /// Adds to the weighted sum of squares of each coordinate, averaged over some plain draws.
  void add_squares(const Cohort& cohort, const ChainRule& point, std::size_t draws, Person& person, double* squares);

  DrawFrames frames;

 private:
  void start(const Cohort& cohort, std::size_t nodes, const Population& population);
  void gather(std::size_t lane, const Person::Placed& placed);
  bool enter(std::size_t node, const ChainRule& point);
  void add_products(kernels::Columns scores, const ChainRule& point, const double* weights,
                    kernels::HalfMatrix& by_variable);

  const Cohort* cohort_ = nullptr;
  std::span<const std::size_t> variables_;
  std::size_t nodes_ = 0;
  kernels::Arena arena_;
  kernels::Arena node_arena_;
  // These are by variable, node and lane.
  double* draws_ = nullptr;
  double* standard_ = nullptr;
  double* shares_ = nullptr;  ///< By node and lane. They are log weights until `condition` has run.
};

}  // namespace logsum
