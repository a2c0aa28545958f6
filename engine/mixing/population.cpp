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

/// A row of wide data without a panel has no id, so it is known by the cells that its alternatives read and, among rows
/// that are equal in those, by its rank. Neither depends on the order of the rows.
kernels::Buffer<std::uint64_t> identify_by_content(const Design& design) {
  const Table& table = design.binding().table();
  const Situations& situations = design.situations();
  std::vector<const double*> columns;
  for (const std::string& name : design.formulas().attributes) {
    if (const Table::Column* column = table.find(name)) columns.push_back(column->cells);
  }
  auto hashes = kernels::tabulate(situations.count, [&](std::size_t situation) {
    std::uint64_t hash = 0;
    for (const double* cells : columns) hash = mix_cell(hash, table, cells[situations.rows[situation]]);
    return hash;
  });
  const Grouping twins = group_by(hashes);
  kernels::for_each_index(twins.size(), [&](std::size_t group) {
    const auto outcome = [&](std::uint32_t s) {
      return std::tuple(situations.weight_of(s), situations.frequency_of(s),
                        situations.chosen.empty() ? 0 : situations.chosen[s], s);
    };
    std::ranges::sort(twins[group], {}, outcome);
    for (std::uint64_t rank = 0; const std::uint32_t situation : twins[group])
      hashes[situation] = mix(hashes[situation], rank++);
  });
  return hashes;
}

std::vector<std::uint32_t> sobol_points(std::size_t variables, std::size_t count) {
  std::vector<std::uint32_t> points(variables * count);
  boost::random::sobol_engine<std::uint32_t, 32> sobol(variables);
  for (std::size_t point = 1; point < count; ++point) {  // Boost leaves out the first point, which is the origin.
    for (std::size_t variable = 0; variable < variables; ++variable) points[variable * count + point] = sobol();
  }
  return points;
}

}  // namespace

Population::Population(const Design& design, const Simulation& simulation)
    : design_(design),
      simulation_(simulation),
      distributions_(design.formulas().draws),
      points_(sobol_points(distributions_.size(), kernels::round_up(simulation.draws))),
      locations_(design.situations().count) {
  simulation_.signs.resize(distributions_.size(), 1);
  const std::vector<PackedBlock>& blocks = design.packing().blocks;
  kernels::for_each_index(blocks.size(), [&](std::size_t block) {
    for (std::uint32_t row = 0; const std::uint32_t situation : blocks[block].situations)
      locations_[situation] = {static_cast<std::uint32_t>(block), row++};
  });

  const Formulas& formulas = design.formulas();
  const Situations& all = design.situations();
  const std::optional<NodeId> id = formulas.panel ? formulas.panel : formulas.situation;
  const auto contents = id ? kernels::Buffer<std::uint64_t>() : identify_by_content(design);
  identities_ = kernels::tabulate(all.people.empty() ? all.count : all.people.size(), [&](std::size_t person) {
    const std::uint32_t situation = situations(person)[0];
    if (!id) return contents[situation];
    return mix_cell(0, design.binding().table(), design.binding().cells(formulas.graph[*id])[all.first_row(situation)]);
  });
}

std::span<const std::uint32_t> Population::situations(std::size_t person) const {
  const Grouping& people = design_.situations().people;
  return people.empty() ? std::span(&design_.packing().situations[person], 1) : people[person];
}

double* Population::make_draws(std::size_t person, std::size_t lanes, kernels::Arena& arena,
                               std::uint64_t replication) const {
  double* values = arena.allocate(variables() * lanes);
  const std::uint64_t own = mix(mix(mix(0, simulation_.seed), replication), identities_[person]);
  for (std::size_t variable = 0; variable < variables(); ++variable) {
    const std::span points(&points_[variable * kernels::round_up(draws())], lanes);
    kernels::make_draws(distributions_[variable], points, static_cast<std::uint32_t>(mix(own, variable)),
                        simulation_.signs[variable], values + variable * lanes);
  }
  return values;
}

}  // namespace logsum
