#include "engine/prediction/tastes.hpp"

#include <tbb/parallel_sort.h>

#include <algorithm>

#include "engine/inference/statistics.hpp"
#include "engine/prediction/posterior.hpp"
#include "engine/prediction/tables.hpp"

namespace logsum {
namespace {

/// Each person's first row and number, in the order of the rows.
auto people_by_row(const Design& design, const Population& population) {
  auto people = kernels::tabulate(population.size(), [&](std::size_t person) {
    std::uint32_t first = UINT32_MAX;
    for (const std::uint32_t observation : population.observations(person))
      first = std::min(first, design.observations().first_row(observation));
    return std::pair(first, person);
  });
  tbb::parallel_sort(people.begin(), people.end());
  return people;
}

/// Of a program without draws.
std::vector<double> values_at(const Program& program, const ChainRule& point) {
  kernels::Arena arena;
  const auto load = [&](const Program::Input& input) { return uniform(point.value_of(input.node), arena); };
  std::vector<double> values;
  for (const Operand& output : program.run(kernels::line_lanes, arena, load)) values.push_back(output.values[0]);
  return values;
}

}  // namespace

Table tabulate_tastes(const Design& design, const Likelihood* likelihood, const Vector& x) {
  if (!design.is_mixed()) refuse("Individual tastes need a mixed model: one that uses [draws] or [classes].");
  if (likelihood == nullptr)
    refuse(
        "Individual tastes are conditional on each person's choices, so they need data with choices, and no scenario.");
  const auto& mixture = dynamic_cast<const Mixture&>(*likelihood);
  const Population& population = mixture.population();
  const Graph& graph = design.formulas().graph;
  auto named = tastes_of(design);
  std::erase_if(named, [&](const Design::Function& taste) {
    return std::ranges::any_of(graph.reachable({&taste.second, 1}), [&](NodeId id) {
      return graph[id].kind == Kind::draw && !std::ranges::binary_search(population.used().between, graph[id].index);
    });
  });
  std::vector<NodeId> expressions(named.size());
  std::ranges::transform(named, expressions.begin(), &Design::Function::second);
  const Program program(graph, expressions);

  const auto people = people_by_row(design, population);
  const Posterior posterior(mixture, x);
  std::vector<std::vector<double>> means(named.size(), std::vector<double>(people.size()));
  for (std::size_t number = 0; number < design.classes(); ++number) {
    const ChainRule& point = posterior.point(number);
    const std::vector<double> in_class = design.has_draws() ? std::vector<double>() : values_at(program, point);
    tbb::parallel_for(std::size_t{0}, people.size(), [&](std::size_t index) {
      check_interrupt(mixture.interrupt());
      const std::uint32_t person = people[index].second;
      const auto own = design.has_draws() ? posterior.condition(person, number).means(program, point) : in_class;
      for (std::size_t taste = 0; taste < named.size(); ++taste)
        means[taste][index] += posterior.probability(person, number) * own[taste];
    });
  }

  const Formulas& formulas = design.formulas();
  const std::vector<NodeId>& id = formulas.panel.empty() ? formulas.situation : formulas.panel;
  const auto rows = kernels::tabulate(people.size(), [&](std::size_t index) { return people[index].first; });
  Table table = identify(design, rows, {}, id, id.empty());
  for (std::size_t number = 0; design.membership() != nullptr && number < design.classes(); ++number) {
    table.add(fmt::format("p_class_{}", number + 1), kernels::tabulate(people.size(), [&](std::size_t index) {
                return posterior.probability(people[index].second, number);
              }));
  }
  for (std::size_t taste = 0; taste < named.size(); ++taste) table.add(named[taste].first, std::move(means[taste]));
  return table;
}

}  // namespace logsum
