#include "engine/inference/scales.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/model/joins.hpp"

namespace logsum {
namespace {

/// Those with parameters, if there are several.
std::vector<NodeId> factors_of(const Graph& graph, NodeId index) {
  std::vector<NodeId> factors;
  for (std::vector<NodeId> waiting{index}; !waiting.empty();) {
    const NodeId id = waiting.back();
    const Node& node = graph[id];
    waiting.pop_back();
    if ((node.depends & on_parameters) == 0) continue;
    if (node.is(Operation::multiply) || node.is(Operation::divide)) {
      waiting.insert(waiting.end(), {node.operands[0], node.operands[1]});
    } else {
      factors.push_back(id);
    }
  }
  return factors.size() > 1 ? factors : std::vector<NodeId>();
}

std::vector<std::size_t> parameters_in(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<std::size_t> parameters;
  for (const NodeId id : graph.reachable(roots)) {
    if (graph[id].kind == Kind::parameter) parameters.push_back(graph[id].index);
  }
  return parameters;
}

/// The share of the rows in which the factor is 1, with its free parameters at `value`.
double share_of_ones(const Design& design, NodeId factor, double value) {
  Graph graph = design.formulas().graph;
  const auto settled = [&](std::size_t k) {
    return design.parameters()[k].fixed ? design.parameters()[k].start : value;
  };
  const NodeId root = at_values(graph, factor, settled);
  const auto values = design.binding().on(graph).evaluate(root, design.observations().rows);
  const auto numbers = std::ranges::count_if(values, [](double each) { return !std::isnan(each); });
  return static_cast<double>(std::ranges::count(values, 1.0)) / static_cast<double>(numbers);
}

/// Whether these are several utilities of a choice, or all of one among several parts. A plain parameter before any
/// other index is a coefficient, as a latent variable's loading is.
bool scales_a_choice(const Design& design, const std::set<NodeId>& with) {
  const auto is_scaled = [&](const Specification::Index& index) { return with.contains(index.expression); };
  return std::ranges::any_of(design.components(), [&](const Component& component) {
    const auto& indices = component.blueprint().specification.indices;
    const auto scaled = std::ranges::count_if(indices, is_scaled);
    const bool is_whole = scaled == std::ssize(indices) && design.components().size() > 1;
    return component.family().traits().ignores_common_shift && (is_whole || (scaled > 1 && with.size() > 1));
  });
}

/// `with` are the indices that the factor multiplies.
bool is_scale(const Design& design, NodeId factor, const std::set<NodeId>& with, std::vector<NodeId> others) {
  const Graph& graph = design.formulas().graph;
  if ((graph[factor].depends & on_draws) != 0 || side_of(design.formulas(), graph, {&factor, 1}) > Formulas::trips)
    return false;
  if (graph[factor].kind == Kind::parameter && !scales_a_choice(design, with)) return false;
  std::erase_if(others,
                [&](NodeId index) { return with.contains(index) || (graph[index].depends & on_parameters) == 0; });
  const std::vector<std::size_t> own = parameters_in(graph, {&factor, 1});
  const std::vector<std::size_t> elsewhere = parameters_in(graph, others);
  if (std::ranges::find_first_of(own, elsewhere) != own.end() || share_of_ones(design, factor, 1) < 1) return false;
  const std::vector<std::size_t> beside = parameters_in(graph, std::vector(with.begin(), with.end()));
  return std::ranges::find_first_of(beside, elsewhere) != beside.end() || share_of_ones(design, factor, 2) > 0;
}

}  // namespace

std::vector<std::size_t> find_scales(const Design& design) {
  if (design.coordinates().is_convex) return {};
  const Graph& graph = design.formulas().graph;
  std::vector<NodeId> indices;
  std::vector<NodeId> scales;
  std::map<NodeId, std::set<NodeId>> multiplied;  // By factor.
  for (const Component& component : design.components()) {
    const Specification& specification = component.blueprint().specification;
    scales.insert(scales.end(), specification.scales.begin(), specification.scales.end());
    if (component.family().traits().predicts == Family::Predicts::mean) continue;
    for (const Specification::Index& index : specification.indices) {
      for (const NodeId factor : factors_of(graph, indices.emplace_back(index.expression)))
        multiplied[factor].insert(index.expression);
    }
  }
  std::erase_if(scales, [&](NodeId scale) { return graph[scale].kind != Kind::parameter; });
  for (const auto& [factor, with] : multiplied) {
    if (is_scale(design, factor, with, indices)) scales.push_back(factor);
  }
  return parameters_in(graph, scales);
}

}  // namespace logsum
