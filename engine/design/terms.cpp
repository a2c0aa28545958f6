#include "engine/design/terms.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/expression/separate.hpp"

namespace logsum {
namespace {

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

void add_variables(const Jet& jet, std::set<std::size_t>& variables) {
  for (const Jet::Slope& slope : jet.slopes()) variables.insert(slope.parameter);
}

class TermMaker {
 public:
  TermMaker(Graph& graph, std::span<const Model::Parameter> parameters)
      : graph_(graph),
        parameters_(parameters),
        count_(parameters.size()),
        has_fixed_(std::ranges::any_of(parameters, &Model::Parameter::fixed)) {}

  ModelTerms make(std::span<const Blueprint> blueprints) {
    ModelTerms all;
    for (const Blueprint& blueprint : blueprints) all.components.push_back(make_component(blueprint));
    for (Terms& terms : all.components) terms.coordinates = count_;
    all.coordinates = coordinates({});

    std::set<NodeId> products;
    for (const auto& [expression, coordinate] : computed_) {
      if (graph_[expression].depends == on_parameters && !of_nests_.contains(coordinate)) products.insert(expression);
    }
    const bool is_separable = !has_remainder_ && !has_classes_ && all.coordinates.random.coordinates.empty();
    if (is_separable && !products.empty()) all.relaxed = coordinates(products);
    return all;
  }

 private:
  std::size_t coordinate_of(NodeId expression) {
    if (graph_[expression].kind == Kind::parameter) return *own_.insert(graph_[expression].index).first;
    const auto [entry, is_new] = computed_.emplace(expression, count_);
    if (is_new) ++count_;
    return entry->second;
  }

  /// The members of a family that is fixed as a whole stay coordinates, so that a row's own can be looked up.
  [[nodiscard]] bool is_constant(std::size_t k) const {
    const auto is_fixed_sibling = [&](std::size_t other) {
      const auto family = [&](std::size_t which) {
        return parameters_[which].name.substr(0, parameters_[which].name.find('['));
      };
      return other < parameters_.size() && parameters_[other].fixed && family(other) == family(k);
    };
    constexpr std::size_t many = 12;
    return parameters_[k].fixed && !is_fixed_sibling(k + many) && !is_fixed_sibling(k - many);
  }

  void fix(std::span<NodeId> expressions) {
    if (!has_fixed_) return;
    graph_.substitute(expressions, [&](const Node& leaf) {
      const bool is_fixed = leaf.kind == Kind::parameter && is_constant(leaf.index);
      return is_fixed ? std::optional(graph_.constant(parameters_[leaf.index].start)) : std::nullopt;
    });
  }

  void add_remainder(NodeId remainder, Terms::IndexTerms& index) {
    index.written_remainder = remainder;
    index.remainder = Jet(graph_, {&remainder, 1});
    for (const Program::Input& input : index.remainder.program(kernels::Order::hessian).inputs()) {
      if (input.node.is_data()) index.inputs.push_back(input.id);
    }
    index.remainder_at_start = at_values(graph_, remainder, [&](std::size_t k) { return parameters_[k].start; });
    add_variables(index.remainder, not_convex_);
    has_remainder_ = true;
  }

  void add_measure(NodeId measure, Terms::IndexTerms& index) const {
    const auto is_data = [&](NodeId id) { return graph_[id].is_data(); };
    for (const Program::Input& input : index.measures.emplace_back(graph_, std::array{measure}, is_data).inputs()) {
      if (input.node.is_data() && !std::ranges::binary_search(index.inputs, input.id))
        index.inputs.insert(std::ranges::lower_bound(index.inputs, input.id), input.id);
    }
  }

  Terms make_component(const Blueprint& blueprint) {
    const Specification& specification = blueprint.specification;
    std::vector<NodeId> expressions(specification.indices.size());
    std::ranges::transform(specification.indices, expressions.begin(), &Specification::Index::expression);
    for (const NodeId expression : expressions) has_classes_ |= (graph_[expression].depends & on_class) != 0;
    fix(expressions);

    Terms terms;
    std::map<std::size_t, std::size_t> appearances;
    for (const Separated& sum : separate(graph_, expressions)) {
      const Specification::Index& written = specification.indices[terms.indices.size()];
      Terms::IndexTerms& index = terms.indices.emplace_back(Terms::IndexTerms{.available = written.available});
      for (const auto& [coefficient, column] : sum.columns) {
        const std::size_t coordinate = coordinate_of(coefficient);
        index.terms.push_back({coordinate, column, factors_of(graph_, column)});
        ++appearances[coordinate];
        if (!written.is_convex) not_convex_.insert(coordinate);
      }
      index.lookups = find_lookups(graph_, index.terms);
      if (sum.remainder != Graph::zero) add_remainder(sum.remainder, index);
      for (const NodeId measure : written.measures) add_measure(measure, index);
    }
    for (const auto& [coordinate, count] : appearances) {
      if (count == terms.indices.size() && specification.family->traits().ignores_common_shift)
        terms.generic.push_back(coordinate);
    }
    terms.nesting = make_nesting(blueprint);
    return terms;
  }

  std::vector<kernels::Member> make_members(const std::vector<Formulas::Member>& members) {
    std::vector<kernels::Member> converted;
    for (auto [index, share] : members) {
      fix({&share, 1});
      if (share == Graph::zero) continue;
      kernels::Member& member = converted.emplace_back(kernels::Member{index, std::nullopt});
      if (share == Graph::one) continue;
      const NodeId log_share =
          graph_.apply(Operation::log, graph_.apply(Operation::add, share, graph_.constant(least_share)));
      member.log_share = *of_nests_.insert(log_shares_.emplace_back(coordinate_of(log_share))).first;
    }
    return converted;
  }

  kernels::Nesting make_nesting(const Blueprint& blueprint) {
    const Zones* zones = blueprint.situations->zones.get();
    kernels::Nesting nesting{.alternatives = zones != nullptr ? zones->size() : blueprint.specification.indices.size()};
    std::set<std::size_t> placed;
    for (const Formulas::Nest& nest : blueprint.nests) {
      std::optional<std::size_t> lambda;
      if (NodeId expression = nest.lambda; nest.declared) {
        fix({&expression, 1});
        lambda = *of_nests_.insert(lambdas_.emplace_back(coordinate_of(expression))).first;
        not_convex_.insert(*lambda);
      }
      nesting.nests.push_back({lambda, make_members(nest.alternatives), make_members(nest.nests)});
      for (const kernels::Member& member : nesting.nests.back().alternatives)
        nesting.crossed |= !placed.insert(member.index).second;
    }
    return nesting;
  }

  Coordinates::Computed computed(const std::function<bool(NodeId)>& is_wanted) {
    Coordinates::Computed result;
    for (const auto& [expression, coordinate] : computed_) {
      if (!is_wanted(expression)) continue;
      result.expressions.push_back(expression);
      result.coordinates.push_back(coordinate);
    }
    result.jet = Jet(graph_, result.expressions);
    return result;
  }

  /// The coefficients that are `relaxed` are variables too.
  Coordinates coordinates(const std::set<NodeId>& relaxed) {
    const auto is_random = [&](NodeId id) { return (graph_[id].depends & on_draws) != 0; };
    Coordinates all{.variables = relaxed.empty() ? parameters_.size() : count_,
                    .count = count_,
                    .certain = computed([&](NodeId id) { return !is_random(id) && !relaxed.contains(id); }),
                    .random = computed(is_random),
                    .lambdas = lambdas_,
                    .log_shares = log_shares_};
    std::set<std::size_t> nonlinear;
    add_variables(all.certain.jet, nonlinear);
    add_variables(all.random.jet, nonlinear);

    all.lower.resize(all.variables);
    all.upper.resize(all.variables);
    for (std::size_t k = 0; k < parameters_.size(); ++k) {
      const Model::Parameter& parameter = parameters_[k];
      const bool is_free = !parameter.fixed && (relaxed.empty() || own_.contains(k) || nonlinear.contains(k));
      all.lower[k] = is_free ? parameter.lower : parameter.start;
      all.upper[k] = is_free ? parameter.upper : parameter.start;
    }
    for (const NodeId product : relaxed) {
      all.lower[computed_.at(product)] = -HUGE_VAL;
      all.upper[computed_.at(product)] = HUGE_VAL;
    }
    std::ranges::copy_if(not_convex_, std::inserter(nonlinear, nonlinear.end()),
                         [&](std::size_t k) { return k < all.variables && all.lower[k] < all.upper[k]; });
    all.nonlinear.assign(nonlinear.begin(), nonlinear.end());
    all.is_convex =
        nonlinear.empty() && lambdas_.empty() && all.random.coordinates.empty() && !has_remainder_ && !has_classes_;
    return all;
  }

  Graph& graph_;
  std::span<const Model::Parameter> parameters_;
  std::size_t count_;
  bool has_fixed_;
  bool has_remainder_ = false;
  bool has_classes_ = false;
  std::map<NodeId, std::size_t> computed_;
  std::set<std::size_t> own_;         ///< The parameters that are coordinates themselves.
  std::set<std::size_t> not_convex_;  ///< Coordinates in which the loss is not convex, even taken as variables.
  std::set<std::size_t> of_nests_;
  std::vector<std::size_t> lambdas_;
  std::vector<std::size_t> log_shares_;
};

}  // namespace

std::size_t Terms::IndexTerms::width() const {
  return static_cast<std::size_t>(std::ranges::count(terms, false, &Term::is_looked_up)) + lookups.size();
}

std::vector<NodeId> Terms::IndexTerms::needs() const {
  std::vector<NodeId> parts;
  for (const Term& term : terms) {
    if (!term.is_looked_up) parts.push_back(term.column);
  }
  for (const Lookup& lookup : lookups) {
    parts.push_back(lookup.index());
    parts.insert(parts.end(), lookup.factors().begin(), lookup.factors().end());
  }
  parts.push_back(remainder_at_start);
  return parts;
}

bool Terms::has_remainder() const {
  return std::ranges::any_of(indices, [](const IndexTerms& each) { return each.remainder.size() > 0; });
}

ModelTerms make_terms(std::span<const Blueprint> blueprints, Graph& graph,
                      std::span<const Model::Parameter> parameters) {
  return TermMaker(graph, parameters).make(blueprints);
}

NodeId at_values(Graph& graph, NodeId expression, const std::function<double(std::size_t)>& parameter) {
  graph.substitute({&expression, 1}, [&](const Node& leaf) -> std::optional<NodeId> {
    if (leaf.kind == Kind::parameter) return graph.constant(parameter(leaf.index));
    if (leaf.kind == Kind::latent_class) return Graph::one;
    return leaf.kind == Kind::draw ? std::optional(graph.constant(0.1)) : std::nullopt;
  });
  return expression;
}

}  // namespace logsum
