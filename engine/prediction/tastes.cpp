#include "engine/prediction/tastes.hpp"

#include <tbb/parallel_sort.h>

#include "engine/mixing/person.hpp"
#include "engine/prediction/tables.hpp"

namespace logsum {
namespace {

/// Each definition that is random, each other random coefficient by the name of its column, and each draw.
std::vector<std::pair<std::string, NodeId>> tastes_of(const Design& design) {
  const Graph& graph = design.formulas().graph;
  std::vector<std::pair<std::string, NodeId>> tastes;
  const auto add = [&](std::string name, NodeId node) {
    const bool is_taste = (graph[node].depends & (on_draws | on_data)) == on_draws;
    if (is_taste &&
        std::ranges::none_of(tastes, [&](const auto& known) { return known.first == name || known.second == node; }))
      tastes.emplace_back(std::move(name), node);
  };
  for (const auto& [name, definition] : design.coefficients()) add(name, definition);
  const std::vector<NodeId> ids = graph.reachable(design.likelihood_roots());
  for (const NodeId id : ids) {
    if (!graph[id].is(Operation::multiply)) continue;
    for (const std::size_t side : {0, 1}) {
      const Node& column = graph[graph[id].operands[side]];
      if (column.kind == Kind::column) add("taste_" + graph.columns()[column.index], graph[id].operands[1 - side]);
    }
  }
  for (const NodeId id : ids) {
    if (graph[id].kind == Kind::draw) add(design.model().draws[graph[id].index].name, id);
  }
  return tastes;
}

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

}  // namespace

Table tabulate_tastes(const Setting& setting, const Vector& x, bool is_observed) {
  const Design& design = setting.design;
  if (!design.is_mixed()) refuse("Individual tastes need a mixed model: one that uses [draws].");
  if (!is_observed)
    refuse(
        "Individual tastes are conditional on each person's choices, so they need data with choices, and no scenario.");
  const auto named = tastes_of(design);
  std::vector<NodeId> expressions(named.size());
  std::ranges::transform(named, expressions.begin(), [](const auto& taste) { return taste.second; });
  const Program program(design.formulas().graph, expressions);

  const Population population(design, setting.simulation);
  const auto people = people_by_row(design, population);
  std::vector<std::vector<double>> means(named.size(), std::vector<double>(people.size()));
  const ChainRule point(design.coordinates(), x, Order::value);
  tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, population); });
  tbb::parallel_for(std::size_t{0}, people.size(), [&](std::size_t index) {
    check_interrupt(setting.interrupt);
    Person& person = workspaces.local();
    person.take_up(people[index].second, setting.simulation.draws);
    if (!std::isfinite(person.condition_on_observations(point))) refuse_undefined(design, x);
    for (std::size_t taste = 0; const double mean : person.means(program, point)) means[taste++][index] = mean;
  });

  const Formulas& formulas = design.formulas();
  const std::vector<NodeId>& id = formulas.panel.empty() ? formulas.situation : formulas.panel;
  const auto rows = kernels::tabulate(people.size(), [&](std::size_t index) { return people[index].first; });
  Table table = identify(design, rows, {}, id, id.empty());
  for (std::size_t taste = 0; taste < named.size(); ++taste) table.add(named[taste].first, std::move(means[taste]));
  return table;
}

}  // namespace logsum
