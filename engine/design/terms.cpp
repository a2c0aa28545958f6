#include "engine/design/terms.hpp"

#include <algorithm>
#include <set>

#include "engine/expression/separate.hpp"

namespace logsum {
namespace {

/// Numbers the coordinates.
class Coordinates {
 public:
  Coordinates(Graph& graph, std::size_t parameters) : graph_(graph), count_(parameters) {}

  std::size_t of(NodeId expression) {
    if (graph_[expression].kind == Kind::parameter) return graph_[expression].index;
    const auto [entry, is_new] = computed_.emplace(expression, count_);
    if (is_new) ++count_;
    return entry->second;
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  Terms::Computed computed(bool random) {
    Terms::Computed result;
    std::vector<NodeId> expressions;
    for (const auto& [expression, coordinate] : computed_) {
      if (((graph_[expression].depends & on_draws) != 0) != random) continue;
      expressions.push_back(expression);
      result.coordinates.push_back(coordinate);
    }
    result.jet = Jet(graph_, expressions);
    return result;
  }

 private:
  Graph& graph_;
  std::size_t count_;
  std::map<NodeId, std::size_t> computed_;
};

/// A product is zero wherever a factor is, and dummies are shared by many terms, so factors tell zeros cheaply.
std::vector<NodeId> factors_of(Graph& graph, NodeId column) {
  std::vector<NodeId> factors{column};
  for (std::size_t index = 0; index < factors.size() && factors.size() < Terms::most_factors;) {
    const Node node = graph[factors[index]];
    const bool is_scaling = node.is(Operation::divide) && graph[node.operands[1]].value != 0;
    if (node.is(Operation::multiply) || is_scaling) {
      factors[index] = node.operands[0];
      factors.push_back(is_scaling ? graph.apply(Operation::divide, Graph::one, node.operands[1]) : node.operands[1]);
    } else {
      ++index;
    }
  }
  std::erase(factors, Graph::one);
  return factors;
}

void add_remainder(Graph& graph, NodeId remainder, std::span<const Model::Parameter> parameters,
                   Terms::Alternative& alternative) {
  alternative.remainder = Jet(graph, {&remainder, 1});
  for (const Program::Input& input : alternative.remainder.program(kernels::Order::hessian).inputs()) {
    if (input.node.is_data()) alternative.inputs.push_back(input.id);
  }
  graph.substitute({&remainder, 1}, [&](const Node& leaf) -> std::optional<NodeId> {
    if (leaf.kind == Kind::parameter) return graph.constant(parameters[leaf.index].start);
    return leaf.kind == Kind::draw ? std::optional(graph.constant(0.1)) : std::nullopt;
  });
  alternative.remainder_at_start = remainder;
}

template <class Fix>
kernels::Nesting make_nesting(Formulas& formulas, Coordinates& coordinates, const Fix& fix) {
  Graph& graph = formulas.graph;
  const auto convert = [&](const std::vector<Formulas::Member>& members) {
    std::vector<kernels::Member> converted;
    for (const auto& [index, written] : members) {
      const NodeId share = fix(written);
      if (share == Graph::zero) continue;
      kernels::Member& member = converted.emplace_back(kernels::Member{index, std::nullopt});
      if (share == Graph::one) continue;
      member.log_share =
          coordinates.of(graph.apply(Operation::log, graph.apply(Operation::add, share, graph.constant(least_share))));
    }
    return converted;
  };
  kernels::Nesting nesting{.alternatives = formulas.alternatives.size()};
  std::set<std::size_t> placed;
  for (const Formulas::Nest& nest : formulas.nests) {
    nesting.nests.push_back({nest.declared ? std::optional(coordinates.of(fix(nest.lambda))) : std::nullopt,
                             convert(nest.alternatives), convert(nest.nests)});
    for (const kernels::Member& member : nesting.nests.back().alternatives)
      nesting.crossed |= !placed.insert(member.index).second;
  }
  return nesting;
}

}  // namespace

bool Terms::has_remainder() const {
  return std::ranges::any_of(alternatives, [](const Alternative& each) { return each.remainder.size() > 0; });
}

bool Terms::is_concave() const {
  return nesting.nests.empty() && random.coordinates.empty() && certain.jet.slopes().empty() && !has_remainder();
}

Terms make_terms(Formulas& formulas, std::span<const Model::Parameter> parameters) {
  Graph& graph = formulas.graph;
  const auto fixed_value = [&](const Node& leaf) {
    const bool is_fixed = leaf.kind == Kind::parameter && parameters[leaf.index].fixed;
    return is_fixed ? std::optional(graph.constant(parameters[leaf.index].start)) : std::nullopt;
  };
  std::vector<NodeId> utilities = formulas.utilities();
  if (std::ranges::any_of(parameters, &Model::Parameter::fixed)) graph.substitute(utilities, fixed_value);

  Terms terms{.parameters = parameters.size()};
  Coordinates coordinates(graph, parameters.size());
  std::map<std::size_t, std::size_t> appearances;
  for (const Separated& utility : separate(graph, utilities)) {
    Terms::Alternative alternative{.available = formulas.alternatives[terms.alternatives.size()].available};
    for (const auto& [coefficient, column] : utility.columns) {
      alternative.terms.push_back({coordinates.of(coefficient), column, factors_of(graph, column)});
      ++appearances[alternative.terms.back().coordinate];
    }
    if (utility.remainder != Graph::zero) add_remainder(graph, utility.remainder, parameters, alternative);
    terms.alternatives.push_back(std::move(alternative));
  }
  for (const auto& [coordinate, count] : appearances) {
    if (count == terms.alternatives.size()) terms.generic.push_back(coordinate);
  }
  terms.nesting = make_nesting(formulas, coordinates, [&](NodeId expression) {
    graph.substitute({&expression, 1}, fixed_value);
    return expression;
  });
  terms.coordinates = coordinates.count();
  terms.certain = coordinates.computed(false);
  terms.random = coordinates.computed(true);
  return terms;
}

}  // namespace logsum
