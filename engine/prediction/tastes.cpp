#include "engine/prediction/tastes.hpp"

#include <tbb/parallel_sort.h>

#include "engine/inference/statistics.hpp"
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
  const Matrix posterior = design.membership() != nullptr ? posterior_probabilities(mixture.class_probabilities(x),
                                                                                    mixture.class_log_likelihoods(x))
                                                          : Matrix::Ones(std::ssize(people), 1);
  if (!posterior.allFinite()) refuse_undefined(design, x);
  std::vector<std::vector<double>> means(named.size(), std::vector<double>(people.size()));
  tbb::enumerable_thread_specific<Person> workspaces([&] { return Person(design, population); });
  for (Index number = 0; number < posterior.cols(); ++number) {
    const ChainRule point(design.coordinates(), x, Order::value, number);
    std::vector<double> in_class;
    for (const NodeId taste : design.has_draws() ? std::vector<NodeId>() : expressions) {
      Graph copy = graph;
      in_class.push_back(
          Jet(copy, {&taste, 1}).at(point.coordinates(), Order::value, static_cast<double>(number + 1))[0]);
    }
    tbb::parallel_for(std::size_t{0}, people.size(), [&](std::size_t index) {
      check_interrupt(mixture.interrupt());
      const std::size_t person = people[index].second;
      const auto given_draws = [&] {
        Person& workspace = workspaces.local();
        workspace.take_up_in(number, person, population.simulation().draws);
        if (!std::isfinite(workspace.condition({point, point}))) refuse_undefined(design, x);
        return workspace.means(program, point);
      };
      for (std::size_t taste = 0; const double mean : design.has_draws() ? given_draws() : in_class)
        means[taste++][index] += posterior(static_cast<Index>(person), number) * mean;
    });
  }

  const Formulas& formulas = design.formulas();
  const std::vector<NodeId>& id = formulas.panel.empty() ? formulas.situation : formulas.panel;
  const auto rows = kernels::tabulate(people.size(), [&](std::size_t index) { return people[index].first; });
  Table table = identify(design, rows, {}, id, id.empty());
  for (Index number = 0; design.membership() != nullptr && number < posterior.cols(); ++number) {
    table.add(fmt::format("p_class_{}", number + 1), kernels::tabulate(people.size(), [&](std::size_t index) {
                return posterior(static_cast<Index>(people[index].second), number);
              }));
  }
  for (std::size_t taste = 0; taste < named.size(); ++taste) table.add(named[taste].first, std::move(means[taste]));
  return table;
}

}  // namespace logsum
