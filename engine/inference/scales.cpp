#include "engine/inference/scales.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/model/joins.hpp"

namespace logsum {
namespace {

/// Those with parameters.
std::vector<NodeId> factors_of(const Graph& graph, NodeId product) {
  std::vector<NodeId> factors;
  for (std::vector<NodeId> waiting{product}; !waiting.empty();) {
    const NodeId id = waiting.back();
    const Node& node = graph[id];
    waiting.pop_back();
    if ((node.depends & on_parameters) == 0) continue;
    if (node.is(Operation::multiply) || node.is(Operation::divide) || node.is(Operation::negate)) {
      std::ranges::copy(node.inputs(), std::back_inserter(waiting));
    } else {
      factors.push_back(id);
    }
  }
  return factors;
}

/// The factor that one branch of `if(test, s * V, V)` has and the other lacks.
std::optional<NodeId> factor_of_a_branch(const Graph& graph, const Node& node) {
  if (!node.is(Operation::select)) return {};
  std::vector<NodeId> longer = factors_of(graph, node.operands[1]);
  std::vector<NodeId> shorter = factors_of(graph, node.operands[2]);
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  if (shorter.empty() || longer.size() != shorter.size() + 1) return {};
  for (const NodeId factor : shorter) std::erase(longer, factor);
  return longer.size() == 1 ? std::optional(longer[0]) : std::nullopt;
}

std::vector<std::size_t> parameters_in(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<std::size_t> parameters;
  for (const NodeId id : graph.reachable(roots)) {
    if (graph[id].kind == Kind::parameter) parameters.push_back(graph[id].index);
  }
  return parameters;
}

/// The share of the rows and classes in which the factor is 1, with its free parameters at `value`. It is 0 for a
/// number, and for one that varies with draws or zones.
double share_of_ones(const Design& design, NodeId factor, double value) {
  const Node& node = design.formulas().graph[factor];
  if (node.kind == Kind::constant) return 0;
  if (node.kind == Kind::parameter && !design.parameters()[node.index].fixed) return value == 1 ? 1 : 0;
  Graph graph = design.formulas().graph;
  if ((graph[factor].depends & on_draws) != 0 || side_of(design.formulas(), graph, {&factor, 1}) > Formulas::trips)
    return 0;
  const auto settled = [&](std::size_t k) {
    return design.parameters()[k].fixed ? design.parameters()[k].start : value;
  };
  std::ptrdiff_t ones = 0;
  std::ptrdiff_t numbers = 0;
  for (std::size_t number = 1; number <= design.classes(); ++number) {
    const NodeId root = at_values(graph, graph.in_class(factor, number), settled);
    const auto values = design.binding().on(graph).evaluate(root, design.observations().rows);
    ones += std::ranges::count(values, 1.0);
    numbers += std::ranges::count_if(values, [](double each) { return !std::isnan(each); });
  }
  return static_cast<double>(ones) / static_cast<double>(numbers);
}

class ScaleFinder {
 public:
  explicit ScaleFinder(const Design& design) : design_(design), graph_(design.formulas().graph) {
    for (const Component& component : design.components()) read(component);
  }

  std::vector<std::size_t> find() {
    for (const auto& [factor, with] : multiplied_) {
      if (share_of_ones(design_, factor, 1) == 1 && is_scale(factor, with)) scales_.push_back(factor);
    }
    std::erase_if(scales_, [&](NodeId scale) { return share_of_ones(design_, scale, 1) != 1; });
    return parameters_in(graph_, scales_);
  }

 private:
  void read(const Component& component) {
    const Specification& specification = component.blueprint().specification;
    std::ranges::copy(specification.scales, std::back_inserter(scales_));
    for (const Formulas::Nest& nest : component.blueprint().nests) {
      if (std::ranges::count(scales_, nest.lambda) == 0) scales_.push_back(nest.lambda);
    }
    if (component.family().traits().predicts == Family::Predicts::mean) return;
    for (const Specification::Index& index : specification.indices) {
      if (component.family().traits().ignores_common_shift) utilities_.push_back(index.expression);
      if (const auto factor = factor_of_a_branch(graph_, graph_[index.expression])) scales_.push_back(*factor);
      const std::vector<NodeId> factors = factors_of(graph_, index.expression);
      for (std::size_t at = 0; factors.size() > 1 && at < factors.size(); ++at)
        multiplied_[factors[at]].insert(index.expression);
    }
  }

  /// Whether these are several utilities of a choice, or all of one among several parts.
  [[nodiscard]] bool span_a_choice(const std::set<NodeId>& with) const {
    const auto is_scaled = [&](const Specification::Index& index) { return with.contains(index.expression); };
    return std::ranges::any_of(design_.components(), [&](const Component& component) {
      const auto& indices = component.blueprint().specification.indices;
      const auto scaled = std::ranges::count_if(indices, is_scaled);
      const bool is_whole = scaled == std::ssize(indices) && design_.components().size() > 1;
      return component.family().traits().ignores_common_shift && (is_whole || (scaled > 1 && with.size() > 1));
    });
  }

  /// `with` are the indices that the factor multiplies. Some rows must go without it, or else some utilities that share
  /// their coefficients. Otherwise it is a coefficient, as a cost's is in money space, or a latent variable's loading.
  [[nodiscard]] bool is_scale(NodeId factor, const std::set<NodeId>& with) const {
    if (share_of_ones(design_, factor, 2) > 0) return true;
    std::vector<NodeId> others = utilities_;
    std::erase_if(others, [&](NodeId utility) { return with.contains(utility); });
    const std::vector<std::size_t> elsewhere = parameters_in(graph_, others);
    const auto is_met_elsewhere = [&](std::span<const NodeId> roots) {
      const std::vector<std::size_t> own = parameters_in(graph_, roots);
      return std::ranges::find_first_of(own, elsewhere) != own.end();
    };
    return !is_met_elsewhere({&factor, 1}) && span_a_choice(with) &&
           is_met_elsewhere(std::vector(with.begin(), with.end()));
  }

  const Design& design_;
  const Graph& graph_;
  std::vector<NodeId> scales_;
  std::vector<NodeId> utilities_;
  std::map<NodeId, std::set<NodeId>> multiplied_;  ///< Indices, by factor.
};

}  // namespace

std::vector<std::size_t> find_scales(const Design& design) {
  return design.coordinates().is_convex ? std::vector<std::size_t>() : ScaleFinder(design).find();
}

}  // namespace logsum
