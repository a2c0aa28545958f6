#include "engine/mixing/cohort.hpp"

#include <algorithm>
#include <bit>

#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_lanes = 160;

/// A person who is yet to be placed in a cohort.
struct Recruit {
  std::size_t position;
  std::size_t nodes;
  std::size_t observations;
};

/// Cuts those with the same number of nodes into a number of equal cohorts that any threads can share evenly. People
/// who are taken one by one are much work each, so their cohorts are small.
void cut(std::span<Recruit> alike, std::vector<std::span<const Recruit>>& cohorts) {
  if (alike.size() < alike[0].nodes) std::ranges::for_each(alike, [](Recruit& each) { each.nodes = 0; });
  const std::size_t count = std::bit_ceil(kernels::chunk_count(alike.size(), most_lanes));
  const std::size_t size =
      alike[0].nodes == 0 ? kernels::line_lanes : kernels::round_up(kernels::chunk_count(alike.size(), count));
  for (std::size_t first = 0; first < alike.size(); first += size)
    cohorts.emplace_back(alike.subspan(first, std::min(size, alike.size() - first)));
}

std::vector<std::span<const Recruit>> into_cohorts(std::span<Recruit> recruits) {
  // The longest panels come first, so that those who have an n-th situation are neighbours.
  const auto key = [](const Recruit& each) { return std::pair(each.nodes, each.nodes > 0 ? each.observations : 0); };
  if (!std::ranges::is_sorted(recruits, std::greater<>(), key))
    std::ranges::stable_sort(recruits, std::greater<>(), key);
  std::vector<std::span<const Recruit>> cohorts;
  for (auto first = recruits.begin(); first != recruits.end();) {
    const auto end =
        std::find_if(first, recruits.end(), [&](const Recruit& each) { return each.nodes != first->nodes; });
    cut({std::exchange(first, end), end}, cohorts);
  }
  return cohorts;
}

}  // namespace

CohortBlocks::CohortBlocks(const Component& component, const Population& population,
                           std::span<const std::uint32_t> people, kernels::Arena& storage)
    : component_(&component), lanes_(kernels::round_up(people.size())) {
  const Situations& all = component.situations();
  std::vector<std::vector<std::uint32_t>> by_rank;  // Among the person's situations, and then by lane.
  for (std::size_t lane = 0; lane < people.size(); ++lane) {
    for (std::size_t rank = 0; const std::uint32_t observation : population.observations(people[lane])) {
      if (!all.counts_with(observation)) continue;
      if (rank == by_rank.size()) by_rank.emplace_back();
      by_rank[rank].resize(lane, Situations::none);
      by_rank[rank++].push_back(all.situation_of(observation));
    }
  }
  for (const std::vector<std::uint32_t>& by_lane : by_rank) add_blocks(storage.copy(by_lane), storage);
}

void CohortBlocks::add_blocks(std::span<std::uint32_t> by_lane, kernels::Arena& storage) {
  std::vector<double> is_present(by_lane.size());
  std::ranges::transform(by_lane, is_present.begin(),
                         [](std::uint32_t each) { return each != Situations::none ? 1.0 : 0.0; });
  std::ranges::replace(by_lane, Situations::none, by_lane.back());
  component_->packer().pack(by_lane, {}, storage, blocks_);
  for (std::size_t first_lane = 0; places_.size() < blocks_.size();) {
    const PackedBlock& block = blocks_[places_.size()];
    double* marks = storage.filled(block.rows, 0.0);
    std::copy_n(is_present.begin() + static_cast<std::ptrdiff_t>(first_lane), block.situations.size(), marks);
    places_.push_back({first_lane, std::find(marks, marks + block.rows, 0.0) < marks + block.rows ? marks : nullptr});
    first_lane += block.situations.size();
  }
}

/// Calls `visit(frame, place, people)`, with the number of rows that are not padding. `weights` may be null.
template <class Visit>
bool CohortBlocks::for_each_frame(const ChainRule& point, const double* weights, DrawFrames& frames,
                                  const Visit& visit) const {
  for (std::size_t index = 0; index < blocks_.size(); ++index) {
    const Place& place = places_[index];
    const std::size_t people = blocks_[index].situations.size();
    Frame* frame = frames.load_block(*component_, blocks_[index], place.first_lane, point);
    if (frame == nullptr) return false;
    if (weights != nullptr && place.is_present == nullptr) {
      frame->block.weight = weights + place.first_lane;
    } else if (weights != nullptr) {
      double* own = frame->arena.filled(frame->block.rows, 0.0);
      std::transform(place.is_present, place.is_present + people, weights + place.first_lane, own, std::multiplies<>());
      frame->block.weight = own;
    }
    visit(*frame, place, people);
  }
  return true;
}

bool CohortBlocks::add_log_likelihoods(const ChainRule& values, DrawFrames& frames, double* sums) const {
  kernels::HalfMatrix unused;
  return for_each_frame(values, nullptr, frames, [&](Frame& frame, const Place& place, std::size_t people) {
    const double* losses = frame.evaluate(values, Order::value, unused).loss;
    if (place.is_present != nullptr)
      losses = kernels::multiply(losses, place.is_present, frame.block.rows, frame.arena);
    kernels::add_unaligned(sums + place.first_lane, losses, -1, people);
  });
}

bool CohortBlocks::differentiate(const ChainRule& point, const double* weights, DrawFrames& frames,
                                 kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) const {
  return for_each_frame(point, weights, frames, [&](Frame& frame, const Place& place, std::size_t people) {
    if (!frame.has_slopes()) return;
    const kernels::Losses losses = frame.evaluate(point, point.order(), hessian, false);
    if (place.first_lane == 0 && frame.block.rows == lanes_) return frame.add_scores(losses, scores, place.is_present);
    for (const kernels::Column& column : frame.scores(losses, place.is_present)) {
      const auto [sums, is_new] = scores.target(column.coordinate);
      if (is_new) std::fill_n(sums, lanes_, 0.0);
      kernels::add_unaligned(sums + place.first_lane, column.values, 1, people);
    }
  });
}

bool CohortBlocks::add_squares(const ChainRule& point, const double* weights, DrawFrames& frames,
                               double* squares) const {
  return for_each_frame(point, weights, frames, [&](Frame& frame, const Place& /*place*/, std::size_t /*people*/) {
    frame.add_squares(point, squares);
  });
}

Cohorts::Cohorts(const Design& design, const Population& population, std::span<const std::uint32_t> people,
                 const std::function<double(std::size_t)>& weight,
                 const std::function<std::size_t(std::size_t)>& nodes) {
  const auto recruits = kernels::tabulate(people.size(), [&](std::size_t position) {
    return Recruit{position, nodes(position), population.observations(people[position]).size()};
  });
  const std::vector<std::span<const Recruit>> members = into_cohorts(recruits);
  cohorts_.resize(members.size());
  const auto make = [&](std::size_t number) {
    kernels::Arena& storage = storage_.local();
    Cohort& cohort = cohorts_[number];
    cohort.lanes = kernels::round_up(members[number].size());
    cohort.nodes = members[number][0].nodes;
    double* weights = storage.filled(cohort.lanes, 0.0);
    cohort.weights = weights;
    for (const Recruit& member : members[number]) {
      cohort.people.push_back(people[member.position]);
      *weights++ = weight(member.position);
    }
    if (design.membership() != nullptr)
      cohort.membership.emplace(*design.membership(), population, cohort.people, storage);
    if (cohort.nodes == 0) return;
    for (const Component& component : design.components())
      cohort.components.emplace_back(component, population, cohort.people, storage);
  };
  kernels::for_each_index(cohorts_.size(), make, 1);
}

}  // namespace logsum
