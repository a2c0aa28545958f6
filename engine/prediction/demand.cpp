#include "engine/prediction/demand.hpp"

#include "engine/support/hash.hpp"

namespace logsum {

Family::Demand find_demand(const Lanes& lanes, const Component& component, const ChainRule& point,
                           const Simulation& simulation, const Query& query) {
  const Situations& all = component.situations();
  std::uint64_t seed = mix(simulation.seed, "errors");
  for (const double* draws : lanes.draws) {  // Each stretch of them gets errors of its own.
    if (draws != nullptr) seed = mix(seed, std::bit_cast<std::uint64_t>(draws[0]));
  }
  std::vector<std::uint64_t> seeds;
  for (const std::uint32_t situation : lanes.situations) seeds.push_back(mix(seed, all.first_row(situation)));
  std::vector<std::size_t> goods;
  for (std::size_t slot = 0; slot < lanes.frame.block.slots; ++slot) goods.push_back(lanes.which(all, slot));
  std::vector<const double*> measures;
  const std::size_t asked = component.part().choice.value().alternatives[0].measures.size();
  for (std::size_t number = asked; number < component.terms().indices[0].measures.size(); ++number)
    measures.push_back(lanes.measure(component, number, point));
  return component.family().demand(
      {lanes.size(), lanes.are_draws(), seeds, goods, measures, query.errors, query.values_return}, lanes.arena());
}

}  // namespace logsum
