#include "engine/mixing/population.hpp"

#include <algorithm>
#include <boost/random/sobol.hpp>

#include "engine/support/hash.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

/// The same for a number however it was written or stored.
std::uint64_t mix_cell(std::uint64_t hash, const Table& table, double cell) {
  if (const auto label = table.label_index(cell)) {
    const auto& [text, number] = table.labels()[*label];
    if (!(std::abs(number) < 0x1p53) || text.starts_with('0') || text.find('.') != std::string::npos) {
      if (text != "0") return mix(hash, text);
    }
    cell = number;
  }
  return mix(hash, std::isnan(cell) ? 1 : std::bit_cast<std::uint64_t>(cell + 0.0));
}

/// Of each observation's first row, in those of the columns that the table has.
kernels::Buffer<std::uint64_t> hash_cells(const Design& design, const std::vector<std::string>& names) {
  const Table& table = design.binding().table();
  const Observations& all = design.observations();
  std::vector<const double*> columns;
  for (const std::string& name : names) {
    if (const Table::Column* column = table.find(name)) columns.push_back(column->cells);
  }
  return kernels::tabulate(all.count, [&](std::size_t observation) {
    std::uint64_t hash = 0;
    for (const double* cells : columns) hash = mix_cell(hash, table, cells[all.first_row(observation)]);
    return hash;
  });
}

/// A row of wide data without a panel has no id, so it is known by the cells that its indices read and, among rows that
/// are equal in those, by its rank. Neither depends on the order of the rows, nor on a scenario.
kernels::Buffer<std::uint64_t> identify_by_content(const Design& design) {
  const Observations& all = design.observations();
  auto hashes = hash_cells(design, design.formulas().attributes);
  const auto responses = hash_cells(design, design.formulas().responses);
  const Grouping twins = group_by(hashes);
  kernels::for_each_index(twins.size(), [&](std::size_t group) {
    const auto rest = [&](std::uint32_t each) {
      return std::tuple(all.weight_of(each), all.frequency_of(each), responses[each], each);
    };
    std::ranges::sort(twins[group], {}, rest);
    for (std::uint64_t rank = 0; const std::uint32_t each : twins[group]) hashes[each] = mix(hashes[each], rank++);
  });
  return hashes;
}

kernels::Buffer<Population::Location> locations_in(const Packing& packing) {
  kernels::Buffer<Population::Location> locations(packing.situations.size());
  kernels::for_each_index(packing.blocks.size(), [&](std::size_t block) {
    for (std::uint32_t row = 0; const std::uint32_t situation : packing.blocks[block].situations)
      locations[situation] = {static_cast<std::uint32_t>(block), row++};
  });
  return locations;
}

std::vector<std::uint32_t> sobol_points(std::size_t variables, std::size_t count) {
  std::vector<std::uint32_t> points(variables * count);
  if (points.empty()) return points;
  boost::random::sobol_engine<std::uint32_t, 32> sobol(variables);
  for (std::size_t point = 1; point < count; ++point) {  // Boost leaves out the first point, which is the origin.
    for (std::size_t variable = 0; variable < variables; ++variable) points[variable * count + point] = sobol();
  }
  return points;
}

}  // namespace

Variables::Variables(const Design& design) {
  const Graph& graph = design.formulas().graph;
  for (const NodeId id : graph.reachable(design.likelihood_roots())) {
    if (graph[id].kind != Kind::draw) continue;
    const bool is_within = design.model().draws[graph[id].index].is_per_situation && !design.formulas().panel.empty();
    (is_within ? within : between).push_back(graph[id].index);
  }
}

Population::Population(const Design& design, const Simulation& simulation)
    : design_(design),
      simulation_(simulation),
      distributions_(design.formulas().draws),
      used_(design),
      roster_(std::make_shared<Roster>()) {
  roster_->points = sobol_points(distributions_.size(), kernels::round_up(simulation.draws));
  simulation_.signs.resize(distributions_.size(), 1);
  for (const Component& component : design.components()) {
    if (design.has_draws()) roster_->locations.push_back(locations_in(component.packing()));
  }
  const Observations& all = design.observations();
  const Component& first = design.components()[0];
  if (all.people.empty()) {
    const bool has_all = first.situations().observation.empty();
    roster_->order = kernels::tabulate(
        all.count, [&](std::size_t at) -> std::uint32_t { return has_all ? first.packing().situations[at] : at; });
  }

  const Formulas& formulas = design.formulas();
  std::vector<std::string> id;
  for (const NodeId column : formulas.panel.empty() ? formulas.situation : formulas.panel)
    id.push_back(formulas.graph.columns()[formulas.graph[column].index]);
  const auto hashes = id.empty() ? identify_by_content(design) : hash_cells(design, id);
  roster_->identities = kernels::tabulate(all.people.empty() ? all.count : all.people.size(),
                                          [&](std::size_t person) { return hashes[observations(person)[0]]; });
}

// NOLINTNEXTLINE(modernize-pass-by-value): every caller keeps its population.
Population::Population(const Population& known, const Simulation& simulation) : Population(known) {
  simulation_ = simulation;
  simulation_.signs.resize(distributions_.size(), 1);
}

std::span<const std::uint32_t> Population::observations(std::size_t person) const {
  const Grouping& people = design_.observations().people;
  return people.empty() ? std::span(&roster_->order[person], 1) : people[person];
}

std::uint64_t Population::seed_of(std::size_t person) const {
  return mix(mix(mix(0, simulation_.seed), simulation_.replication), roster_->identities[person]);
}

void Population::make_draws(std::size_t variable, std::uint64_t seed, std::span<double> values) const {
  const std::span points(&roster_->points[variable * kernels::round_up(simulation_.draws)], values.size());
  kernels::make_draws(distributions_[variable], points, static_cast<std::uint32_t>(mix(seed, variable)),
                      simulation_.signs[variable], values.data());
}

}  // namespace logsum
