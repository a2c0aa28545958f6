#include "engine/mixing/cohort_nodes.hpp"

#include "kernels/products.hpp"

namespace logsum {

void CohortNodes::start(const Cohort& cohort, std::size_t nodes, const Population& population) {
  cohort_ = &cohort;
  variables_ = population.used().between;
  nodes_ = nodes;
  arena_.clear();
  draws_ = arena_.filled(variables_.size() * nodes * cohort.lanes, 0.0);
  shares_ = arena_.filled(nodes * cohort.lanes, 0.0);
  standard_ = nullptr;
}

void CohortNodes::gather(std::size_t lane, const Person::Placed& placed) {
  const auto transpose = [&](const double* own, std::size_t variables, double* all) {
    for (std::size_t j = 0; j < variables; ++j) {
      for (std::size_t node = 0; node < nodes_; ++node)
        all[(j * nodes_ + node) * cohort_->lanes + lane] = own[j * placed.stride + node];
    }
  };
  transpose(placed.draws, variables_.size(), draws_);
  transpose(placed.log_weights, 1, shares_);
  if (standard_ != nullptr) transpose(placed.standard, variables_.size(), standard_);
}

bool CohortNodes::enter(std::size_t node, const ChainRule& point) {
  for (std::size_t j = 0; j < variables_.size(); ++j)
    frames.draws[variables_[j]] = draws_ + (j * nodes_ + node) * cohort_->lanes;
  return frames.set_tastes(point, cohort_->lanes, nullptr);
}

bool CohortNodes::condition(const Cohort& cohort, const ClassPoint& at, Person& person, double* log_likelihoods) {
  const std::size_t lanes = cohort.lanes;
  start(cohort, cohort.nodes, person.population());
  if (at.density != nullptr) standard_ = arena_.filled(variables_.size() * nodes_ * lanes, 0.0);
  for (std::size_t lane = 0; lane < cohort.people.size(); ++lane) {
    person.take_up_in(at.values.latent_class(), cohort.people[lane], nodes_);
    gather(lane, person.place(at.density));
  }
  for (std::size_t node = 0; node < nodes_; ++node) {
    if (!enter(node, at.values)) return false;
    for (const CohortBlocks& blocks : cohort.components) {
      if (!blocks.add_log_likelihoods(at.values, frames, shares_ + node * lanes)) return false;
    }
  }
  double* log_sums = arena_.allocate(lanes);
  kernels::normalise_rows(shares_, nodes_, lanes, log_sums);
  kernels::add_to(log_likelihoods, log_sums, 1, lanes);
  return true;
}

void CohortNodes::add_products(kernels::Columns scores, const ChainRule& point, const double* weights,
                               kernels::HalfMatrix& by_variable) {
  kernels::ColumnSum folded(by_variable.size(), by_variable.size(), cohort_->lanes, node_arena_);
  point.add_gradients(scores, folded, node_arena_);
  kernels::add_cross_product(folded.columns(), weights, cohort_->lanes, by_variable);
}

bool CohortNodes::differentiate(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                                kernels::HalfMatrix& hessian, kernels::HalfMatrix& by_variable) {
  const std::size_t lanes = cohort_->lanes;
  const std::size_t size = at.point.layout().count;
  const bool wants_hessian = at.point.order() == Order::hessian;
  kernels::ColumnSum mean(size, size, lanes, arena_);
  TasteDensity::Rows rows{.stride = nodes_ * lanes, .lanes = lanes};
  if (at.density != nullptr) rows.data = at.density->data_of(cohort_->people, lanes, arena_);
  for (std::size_t node = 0; node < nodes_; ++node) {
    if (!enter(node, at.point)) return false;
    node_arena_.clear();
    const double* shares = shares_ + node * lanes;
    const double* both = kernels::multiply(shares, weights, lanes, node_arena_);
    kernels::ColumnSum own(size, size, lanes, node_arena_);
    if (at.density != nullptr) {
      rows.standard = standard_ + node * lanes;
      at.density->differentiate(rows, both, own, hessian, node_arena_);
    }
    for (const CohortBlocks& blocks : cohort_->components) {
      if (!blocks.differentiate(at.point, both, frames, own, hessian)) return false;
    }
    mean.add(own.columns(), shares);
    if (wants_hessian)
      add_products(own.columns(), at.point, kernels::scaled(both, -1, lanes, node_arena_), by_variable);
  }
  if (wants_hessian) add_products(mean.columns(), at.point, weights, by_variable);
  scores.add_scaled(mean.columns(), 1);
  return true;
}

void CohortNodes::add_squares(const Cohort& cohort, const ChainRule& point, std::size_t draws, Person& person,
                              double* squares) {
  start(cohort, draws, person.population());
  for (std::size_t lane = 0; lane < cohort.people.size(); ++lane) {
    person.take_up(cohort.people[lane], draws);
    gather(lane, person.place(nullptr));
  }
  const double* weights = kernels::scaled(cohort.weights, 1 / static_cast<double>(draws), cohort.lanes, arena_);
  for (std::size_t node = 0; node < draws && enter(node, point); ++node) {
    for (const CohortBlocks& blocks : cohort.components) blocks.add_squares(point, weights, frames, squares);
  }
}

}  // namespace logsum
