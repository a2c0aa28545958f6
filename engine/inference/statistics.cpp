#include "engine/inference/statistics.hpp"

#include <numeric>

#include "engine/mixing/lattice.hpp"

namespace logsum {
namespace {

/// Some tastes' values, as columns, with weights that sum to 1.
struct Distribution {
  Matrix values;
  Vector weights;

  [[nodiscard]] double covariance(Index a, Index b) const {
    const auto centred = [&](Index column) {
      return (values.col(column).array() - weights.dot(values.col(column))).eval();
    };
    return (weights.array() * centred(a) * centred(b)).sum();
  }

  /// Of the first taste. Each is the mean over a narrow band of probabilities, which is smooth in the parameters.
  [[nodiscard]] std::vector<double> quantiles(std::span<const double> probabilities) const {
    std::vector<std::pair<double, double>> sorted;
    for (Index node = 0; node < weights.size(); ++node) sorted.emplace_back(values(node, 0), weights[node]);
    std::vector<double> found(probabilities.size(), values.allFinite() ? 0 : NAN);
    if (!values.allFinite()) return found;
    std::ranges::sort(sorted);
    for (std::size_t index = 0; index < found.size(); ++index) {
      const double p = probabilities[index];
      const double reach = 0.02 * std::min(p, 1 - p);
      double below = 0;
      for (const auto& [value, weight] : sorted) {
        found[index] +=
            value * std::max(0.0, std::min(below + weight, p + reach) - std::max(below, p - reach)) / (2 * reach);
        below += weight;
      }
    }
    return found;
  }

  [[nodiscard]] double statistic(Statistic which) const {
    switch (which) {
      case Statistic::mean: return weights.dot(values.col(0));
      case Statistic::deviation: return std::sqrt(covariance(0, 0));
      case Statistic::quantile: return quantiles({&values(0, 1), 1})[0];
      case Statistic::correlation: return covariance(0, 1) / std::sqrt(covariance(0, 0) * covariance(1, 1));
    }
    return NAN;
  }
};

}  // namespace

std::vector<Design::Function> tastes_of(const Design& design) {
  const Graph& graph = design.formulas().graph;
  std::vector<Design::Function> tastes;
  const auto add = [&](std::string name, NodeId node) {
    const int depends = graph[node].depends;
    const bool is_taste =
        (depends & on_data) == 0 && ((depends & on_draws) != 0 || depends == (on_class | on_parameters));
    if (is_taste &&
        std::ranges::none_of(tastes, [&](const auto& known) { return known.first == name || known.second == node; }))
      tastes.emplace_back(std::move(name), node);
  };
  for (const auto& [name, definition] : design.coefficients()) add(name, definition);
  std::vector<NodeId> roots = design.likelihood_roots();
  if (design.membership() != nullptr) roots.pop_back();
  const std::vector<NodeId> ids = graph.reachable(roots);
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

/// Fixed nodes for the draws that some tastes use, in each class.
class TasteStatistics::Sample {
 public:
  Sample(const TasteStatistics& owner, const Graph& graph, std::span<const NodeId> tastes, std::size_t count)
      : owner_(owner), program_(graph, tastes), tastes_(std::ssize(tastes)) {
    for (const Program::Input& input : program_.inputs()) {
      if (input.node.kind == Kind::draw) variables_.push_back(input.node.index);
      if (input.node.kind == Kind::parameter && !owner.design_.parameters()[input.node.index].fixed)
        parameters.push_back(input.node.index);
      is_by_class_ |= input.node.kind == Kind::latent_class;
    }
    if (is_by_class_) parameters = members({parameters, membership_parameters(owner.design_)});
    count_ = variables_.empty() ? kernels::line_lanes : count;
    nodes_ = make_nodes(variables_.size(), count_, 0, nullptr, arena_);
    for (std::size_t j = 0; j < variables_.size(); ++j)
      transform_to(owner.design_.formulas().draws[variables_[j]], nodes_.values + j * count_, count_);
    kernels::normalise_likelihoods(nodes_.log_weights, count_);
  }

  [[nodiscard]] Distribution at(const Vector& x) const {
    const Vector shares = is_by_class_
                              ? Vector(owner_.shares_.values + owner_.shares_.gradients.transpose() * (x - owner_.x_))
                              : Vector::Ones(1);
    const auto count = static_cast<Index>(count_);
    Distribution all{Matrix(count * shares.size(), tastes_), Vector(count * shares.size())};
    for (Index number = 0; number < shares.size(); ++number) {
      scratch_.clear();
      const auto load = [&](const Program::Input& input) {
        if (input.node.kind == Kind::draw)
          return Operand{nodes_.values +
                         (std::ranges::find(variables_, input.node.index) - variables_.begin()) * count};
        return uniform(input.node.kind == Kind::parameter ? x[input.node.index] : static_cast<double>(number + 1),
                       scratch_);
      };
      for (Index taste = 0; const Operand& output : program_.run(count_, scratch_, load))
        std::copy_n(expand(output, count_, scratch_), count, &all.values(number * count, taste++));
      all.weights.segment(number * count, count) = shares[number] * Eigen::Map<const Vector>(nodes_.log_weights, count);
    }
    return all;
  }

  Indices parameters;  ///< The free ones that the distribution depends on.

 private:
  const TasteStatistics& owner_;
  Program program_;
  Index tastes_;
  std::vector<std::uint32_t> variables_;
  bool is_by_class_ = false;
  std::size_t count_;
  kernels::Arena arena_;
  mutable kernels::Arena scratch_;
  Nodes nodes_{};
};

NodeId TasteStatistics::linearise(Graph& graph, NodeId root, std::size_t nodes) const {
  using enum Operation;
  graph.rewrite(std::array{&root}, [&](NodeId id) -> std::optional<NodeId> {
    const Node node = graph[id];
    if (node.kind != Kind::statistic) return std::nullopt;
    const Sample sample(
        *this, graph, std::array{linearise(graph, node.operands[0], nodes), linearise(graph, node.operands[1], nodes)},
        nodes);
    const auto at = [&](const Vector& x) { return sample.at(x).statistic(static_cast<Statistic>(node.index)); };
    const double value = at(x_);
    NodeId sum = graph.constant(value);
    for (const Index k : sample.parameters) {
      const double step = 1e-6 / scale_[k];
      const double slope = (at(x_ + step * Vector::Unit(x_.size(), k)) - value) / step;
      const NodeId change = graph.apply(subtract, graph.leaf(Kind::parameter, k), graph.constant(x_[k]));
      sum = graph.apply(add, sum, graph.apply(multiply, graph.constant(slope), change));
    }
    return sum;
  });
  return root;
}

std::vector<double> TasteStatistics::quantiles(const Graph& graph, NodeId taste,
                                               std::span<const double> probabilities) const {
  return Sample(*this, graph, {&taste, 1}, 1 << 10).at(x_).quantiles(probabilities);
}

}  // namespace logsum
