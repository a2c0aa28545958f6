#include "engine/prediction/surplus.hpp"

#include <algorithm>

#include "engine/model/joins.hpp"

namespace logsum {
namespace {

constexpr double furthest_normal = 38;  // Beyond it, the density is no number.
constexpr std::size_t most_joint_draws = 6;

bool varies_by_alternative(const Design& design, NodeId money) {
  const Formulas& formulas = design.formulas();
  if (side_of(formulas, formulas.graph, {&money, 1}) > Formulas::trips) return true;
  return std::ranges::any_of(data_parts(formulas.graph, {&money, 1}),
                             [&](NodeId part) { return varies_within(design.observations(), design.binding(), part); });
}

/// The expression with its draws at the ends of their ranges: in every combination or, with many, one at a time.
std::vector<NodeId> at_extremes(const Formulas& formulas, Graph& graph, NodeId root) {
  std::vector<NodeId> draws = graph.reachable({&root, 1});
  std::erase_if(draws, [&](NodeId id) { return graph[id].kind != Kind::draw; });
  const bool is_joint = draws.size() <= most_joint_draws;
  std::vector<NodeId> cases(is_joint ? std::size_t{1} << draws.size() : 2 * draws.size(), root);
  for (std::size_t number = 0; number < cases.size(); ++number) {
    graph.rewrite(std::array{&cases[number]}, [&](NodeId id) -> std::optional<NodeId> {
      const std::size_t position = std::ranges::find(draws, id) - draws.begin();
      if (position == draws.size()) return std::nullopt;
      if (!is_joint && position != number / 2) return Graph::zero;
      const double end = formulas.draws[graph[id].index] == kernels::Distribution::normal ? furthest_normal : 1;
      return graph.constant((number >> (is_joint ? position : 0)) % 2 == 0 ? end : -end);
    });
  }
  return cases;
}

}  // namespace

std::optional<std::string> objection_to_surplus(const Design& design, const Vector& x) {
  const std::optional<NodeId> money = design.formulas().money;
  if (!money)
    return "its marginal utility differs between the alternatives, or changes in the scenario, as it does if it is not "
           "linear";
  if (varies_by_alternative(design, *money)) return "its marginal utility differs between the alternatives";
  Graph graph = design.formulas().graph;
  const Binding binding = design.binding().on(graph);
  const Observations& all = design.observations();
  for (std::size_t number = 1; number <= design.classes(); ++number) {
    for (const NodeId extreme : at_extremes(design.formulas(), graph, graph.in_class(*money, number))) {
      const NodeId settled =
          at_values(graph, extreme, [&](std::size_t k) { return x[static_cast<optimize::Index>(k)]; });
      const auto values = binding.evaluate(settled, all.rows);
      const auto wrong = find_offenders(values.size(), [&](std::size_t entry) { return !(values[entry] > 0); });
      if (!wrong) continue;
      if ((graph[*money].depends & on_draws) != 0)
        return "under some draws its marginal utility is zero or of the wrong sign. A lognormal coefficient has a "
               "surplus";
      return fmt::format("its marginal utility is zero or of the wrong sign{} at {}{}",
                         design.classes() > 1 ? fmt::format(" in class {}", number) : "",
                         binding.table().place(all.rows[wrong.first]), such(wrong.count));
    }
  }
  return std::nullopt;
}

}  // namespace logsum
