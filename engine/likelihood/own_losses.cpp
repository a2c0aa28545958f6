#include "engine/likelihood/own_losses.hpp"

#include "engine/likelihood/frame.hpp"
#include "engine/mixing/mixture.hpp"

namespace logsum {
namespace {

using Visit = std::function<void(const OwnLosses&)>;

constexpr std::size_t blocks_per_task = 8;

void visit_people(const Mixture& mixture, const optimize::Point& at, const Visit& visit) {
  const std::shared_ptr<const optimize::UnitTerms> terms = mixture.by_person(at);
  if (!terms) throw std::runtime_error("the likelihood has no value at the estimates.");
  std::vector<kernels::Column> gradient(at.x.size());
  for (std::size_t person = 0; person < mixture.units(); ++person) {
    for (std::size_t k = 0; k < gradient.size(); ++k)
      gradient[k] = {&terms->gradients[person * gradient.size() + k], k};
    visit({mixture.population().observations(person).first(1), &terms->losses[person], gradient});
  }
}

void visit_block(const Component& component, const PackedBlock& block, const ChainRule& point, Frame& frame,
                 const Visit& visit) {
  if (!frame.load(component, block, point)) throw std::runtime_error("the likelihood has no value at the estimates.");
  kernels::HalfMatrix unused;
  const kernels::Losses losses = frame.evaluate(point, Order::gradient, unused);
  kernels::Columns gradients = frame.scores(losses);
  if (const std::size_t variables = point.layout().variables; point.layout().count > variables) {
    kernels::ColumnSum by_parameter(variables, variables, block.rows, frame.arena);
    point.add_gradients(gradients, by_parameter, frame.arena);
    gradients = by_parameter.columns();
  }
  const std::span<std::uint32_t> observations = frame.arena.copy(block.situations);
  for (std::uint32_t& each : observations) each = component.situations().observation_of(each);
  visit({observations, losses.loss, gradients});
}

}  // namespace

void for_each_own_loss(const Likelihood& likelihood, const optimize::Point& at, bool in_turn, const Visit& visit) {
  if (const auto* mixture = dynamic_cast<const Mixture*>(&likelihood)) return visit_people(*mixture, at, visit);
  const ChainRule point(likelihood.coordinates(), at.x, Order::gradient);
  tbb::enumerable_thread_specific<Frame> frames;
  for (const Component& component : likelihood.design().components()) {
    const std::vector<PackedBlock>& blocks = component.packing().blocks;
    const auto visit_one = [&](std::size_t index) {
      check_interrupt(likelihood.interrupt());
      visit_block(component, blocks[index], point, frames.local(), visit);
    };
    kernels::for_each_index(blocks.size(), visit_one, in_turn ? blocks.size() + 1 : blocks_per_task);
  }
}

}  // namespace logsum
