#include "engine/expression/differentiate.hpp"

#include <algorithm>
#include <numbers>
#include <unordered_map>

namespace logsum {
namespace {

using enum Operation;

/// The rules of calculus. An operand's derivative of `Graph::zero` is exactly zero, so it drops out of products.
class Rules {
 public:
  explicit Rules(Graph& graph) : graph_(graph) {}

  NodeId derivative(NodeId id, const Node& node, const std::array<NodeId, 3>& slopes) {
    const auto [a, b, c] = node.operands;
    const auto [da, db, dc] = slopes;
    switch (node.operation) {
      case add: return op(add, da, db);
      case subtract: return op(subtract, da, db);
      case negate: return op(negate, da);
      case multiply:
      case chain: return op(add, times(da, b, node.operation), times(db, a, node.operation));
      case divide: return op(divide, op(subtract, da, times(db, id)), b);
      case power:
        return op(add, da == zero ? zero : times(da, power_slope(a, b), chain),
                  db == zero ? zero : times(db, exponent_slope(id, a)));
      case exp: return times(da, id);
      case log: return op(divide, da, a);
      case sqrt: return times(da, op(divide, graph_.constant(0.5), id), chain);
      case exprel: return times(da, op(exprel, a, graph_.constant(graph_[b].value + 1)));
      case abs: return op(select, op(less, a, zero), op(negate, da), da);
      case min: return op(select, op(less_equal, a, b), da, db);
      case max: return op(select, op(less_equal, b, a), da, db);
      case select: return db == zero && dc == zero ? zero : op(select, a, db, dc);
      case log_gamma: return times(da, op(log_gamma, a, graph_.constant(graph_[b].value + 1)));
      case logistic: return times(da, op(multiply, id, op(logistic, op(negate, a))));
      case log_logistic: return times(da, op(logistic, op(negate, a)));
      case normal_cdf: return times(da, normal_density(a));
      case log_normal_cdf: return times(da, op(inverse_mills, a));
      case inverse_mills: return times(da, op(negate, op(multiply, id, op(add, a, id))));
      // There is no default, so that an operation without a rule does not compile.
      case equal:
      case not_equal:
      case less:
      case less_equal:
      case both:
      case either:
      case is_missing: break;
    }
    return zero;
  }

 private:
  static constexpr NodeId zero = Graph::zero;

  template <class... Operands>
  NodeId op(Operation operation, Operands... operands) {
    return graph_.apply(operation, operands...);
  }

  NodeId times(NodeId slope, NodeId factor, Operation product = multiply) {
    return slope == zero ? zero : op(product, slope, factor);
  }

  NodeId power_slope(NodeId base, NodeId exponent) {
    return op(chain, exponent, op(power, base, op(subtract, exponent, Graph::one)));
  }

  NodeId normal_density(NodeId x) {
    const NodeId exponent = op(multiply, graph_.constant(-0.5), op(multiply, x, x));
    return op(multiply, graph_.constant(std::numbers::inv_sqrtpi / std::numbers::sqrt2), op(exp, exponent));
  }

  /// x^y ln x, which tends to 0 at x = 0.
  NodeId exponent_slope(NodeId result, NodeId base) { return op(chain, result, op(log, base)); }

  Graph& graph_;
};

/// The chain rule for each variable that an operand has, in ascending order.
Gradient combine(Rules& rules, NodeId id, const Node& node, const std::array<Gradient, 3>& operands) {
  std::array next{operands[0].begin(), operands[1].begin(), operands[2].begin()};
  const auto variable_of = [&](std::size_t operand) {
    return next[operand] == operands[operand].end() ? SIZE_MAX : next[operand]->first;
  };
  Gradient gradient;
  while (true) {
    const std::size_t variable = std::min({variable_of(0), variable_of(1), variable_of(2)});
    if (variable == SIZE_MAX) return gradient;
    std::array<NodeId, 3> slopes{};
    for (std::size_t operand = 0; operand < slopes.size(); ++operand) {
      if (variable_of(operand) == variable) slopes[operand] = next[operand]++->second;
    }
    const NodeId slope = rules.derivative(id, node, slopes);
    if (slope != Graph::zero) gradient.emplace_hint(gradient.end(), variable, slope);
  }
}

/// Builds a long sum in place, where `combine` would go through all earlier terms for each new one.
Gradient add_term(Graph& graph, Operation operation, Gradient sum, const Gradient& term) {
  for (const auto& [variable, slope] : term) {
    NodeId& total = sum[variable];
    total = graph.apply(operation, total, slope);
    if (total == Graph::zero) sum.erase(variable);
  }
  return sum;
}

}  // namespace

std::vector<Gradient> differentiate(Graph& graph, std::span<const NodeId> roots,
                                    const std::function<Gradient(NodeId)>& of_leaf) {
  const std::vector<NodeId> ids = graph.reachable(roots);
  std::vector<std::uint32_t> readers(graph.size());
  for (const NodeId root : roots) ++readers[root];
  for (const NodeId id : ids) {
    for (const NodeId input : graph[id].inputs()) ++readers[input];
  }
  std::unordered_map<NodeId, Gradient> gradients;
  const auto take = [&](NodeId id) -> Gradient {
    if (--readers[id] > 0) return gradients[id];
    return std::move(gradients.extract(id).mapped());
  };

  Rules rules(graph);
  for (const NodeId id : ids) {
    const Node node = graph[id];
    std::array<Gradient, 3> operands;
    std::ranges::transform(node.inputs(), operands.begin(), take);
    if (node.kind != Kind::operation) {
      gradients[id] = of_leaf(id);
    } else if ((node.is(add) || node.is(subtract)) && operands[1].size() == 1) {
      gradients[id] = add_term(graph, node.operation, std::move(operands[0]), operands[1]);
    } else {
      gradients[id] = combine(rules, id, node, operands);
    }
  }
  std::vector<Gradient> result(roots.size());
  std::ranges::transform(roots, result.begin(), take);
  return result;
}

Jet::Jet(Graph& graph, std::span<const NodeId> expressions) : size_(expressions.size()) {
  const auto of_leaf = [&](NodeId id) {
    return graph[id].kind == Kind::parameter ? Gradient{{graph[id].index, Graph::one}} : Gradient{};
  };
  const auto is_data = [&](NodeId id) { return graph[id].is_data(); };
  std::vector<NodeId> outputs(expressions.begin(), expressions.end());

  for (std::size_t expression = 0; const Gradient& gradient : differentiate(graph, expressions, of_leaf)) {
    for (const auto& [parameter, slope] : gradient) {
      slopes_.push_back({expression, parameter});
      outputs.push_back(slope);
    }
    ++expression;
  }

  for (std::size_t index = 0;
       const Gradient& gradient : differentiate(graph, std::span(outputs).subspan(size_), of_leaf)) {
    const Slope slope = slopes_[index++];
    for (const auto& [parameter, curvature] : gradient) {
      if (parameter > slope.parameter) break;
      curvatures_.push_back({slope.expression, slope.parameter, parameter});
      outputs.push_back(curvature);
    }
  }

  // These come last, so that a model past the graph's limit does not wait for them.
  programs_[0] = Program(graph, expressions, is_data);
  programs_[1] = Program(graph, std::span(outputs).first(size_ + slopes_.size()), is_data);
  programs_[2] = Program(graph, outputs, is_data);
}

std::vector<double> Jet::at(std::span<const double> parameters, kernels::Order order, double latent_class) const {
  kernels::Arena arena(1024);
  std::vector<double> values;
  const auto load = [&](const Program::Input& input) {
    return uniform(input.node.kind == Kind::latent_class ? latent_class : parameters[input.node.index], arena);
  };
  for (const Operand& output : program(order).run(kernels::line_lanes, arena, load)) values.push_back(output.values[0]);
  return values;
}

}  // namespace logsum
