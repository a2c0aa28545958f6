#include "engine/mixing/cohort.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/parallel.hpp"

namespace logsum {

CohortBlocks::CohortBlocks(const Component& component, const Population& population,
                           std::span<const std::uint32_t> people, kernels::Arena& storage)
    : component_(&component) {
  const Situations& all = component.situations();
  std::vector<std::array<std::uint32_t, 3>> entries;  // The rank among the person's, the lane, and the situation.
  for (std::uint32_t lane = 0; lane < people.size(); ++lane) {
    std::uint32_t rank = 0;
    for (const std::uint32_t observation : population.observations(people[lane])) {
      if (all.counts_with(observation)) entries.push_back({rank++, lane, all.situation_of(observation)});
    }
  }
  std::ranges::sort(entries);
  auto* situations = storage.allocate<std::uint32_t>(entries.size());
  std::ranges::transform(entries, situations, [](const auto& entry) { return entry[2]; });
  component.packer().pack({situations, entries.size()}, {}, storage, blocks_);

  for (auto entry = entries.begin(); const PackedBlock& block : blocks_) {
    std::vector<Run>& runs = runs_.emplace_back();
    for (std::uint32_t row = 0; row < block.situations.size(); ++row) {
      const std::uint32_t lane = (*entry++)[1];
      if (runs.empty() || runs.back().lane + runs.back().length != lane) runs.push_back({row, lane, 0});
      ++runs.back().length;
    }
  }
}

void CohortBlocks::add_log_likelihoods(const ChainRule& values, Frame& frame, double* sums) const {
  kernels::HalfMatrix unused;
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    if (!frame.load(*component_, blocks_[index], values)) {
      sums[0] = NAN;
      return;
    }
    const double* losses = frame.evaluate(values, Order::value, unused).loss;
    for (const auto& [row, lane, length] : runs_[index]) kernels::add_unaligned(sums + lane, losses + row, -1, length);
  }
}

bool CohortBlocks::differentiate(const ChainRule& point, const double* weights, std::size_t lanes, Frame& frame,
                                 kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) const {
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    if (!frame.load(*component_, blocks_[index], point)) return false;
    double* by_row = frame.arena.filled(frame.block.rows, 0.0);
    for (const auto& [row, lane, length] : runs_[index]) std::copy_n(weights + lane, length, by_row + row);
    frame.block.weight = by_row;
    for (const kernels::Column& column : frame.scores(frame.evaluate(point, point.order(), hessian, false))) {
      const auto [sums, is_new] = scores.target(column.coordinate);
      if (is_new) std::fill_n(sums, lanes, 0.0);
      for (const auto& [row, lane, length] : runs_[index])
        kernels::add_unaligned(sums + lane, column.values + row, 1, length);
    }
  }
  return true;
}

void CohortBlocks::add_squares(const ChainRule& point, Frame& frame, double* squares) const {
  for (const PackedBlock& block : blocks_) {
    if (frame.load(*component_, block, point)) frame.add_squares(point, squares);
  }
}

Cohorts::Cohorts(const Design& design, const Population& population, std::span<const std::uint32_t> people,
                 const std::function<double(std::size_t)>& weight) {
  // With draws each person is much work, and small cohorts share it more evenly.
  const std::size_t size = design.has_draws() ? kernels::line_lanes : 64;
  cohorts_.resize(kernels::chunk_count(people.size(), size));
  const auto make = [&](std::size_t number) {
    kernels::Arena& storage = storage_.local();
    std::vector<std::size_t> positions(std::min(size, people.size() - number * size));
    std::iota(positions.begin(), positions.end(), number * size);
    // The longest panels come first, so that those who have an n-th situation are neighbours.
    std::ranges::stable_sort(positions, std::greater<>(),
                             [&](std::size_t at) { return population.observations(people[at]).size(); });
    Cohort& cohort = cohorts_[number];
    cohort.lanes = kernels::round_up(positions.size());
    double* weights = storage.filled(cohort.lanes, 0.0);
    cohort.weights = weights;
    for (const std::size_t at : positions) {
      cohort.people.push_back(people[at]);
      *weights++ = weight(at);
    }
    if (design.membership() != nullptr)
      cohort.membership.emplace(*design.membership(), population, cohort.people, storage);
    if (design.has_draws()) return;
    for (const Component& component : design.components())
      cohort.components.emplace_back(component, population, cohort.people, storage);
  };
  kernels::for_each_index(cohorts_.size(), make, design.has_draws() ? 256 : 2);
}

}  // namespace logsum
