#include "engine/mixing/held_tastes.hpp"

#include <algorithm>
#include <set>

#include "engine/expression/separate.hpp"

namespace logsum {
namespace {

using enum Operation;
using optimize::Index;

/// Finds the largest subexpressions that are linear in a person's normal draws, and whose parameters are nowhere else.
class TasteFinder {
 public:
  TasteFinder(const Design& design, const Variables& variables, std::function<bool(NodeId)> is_personal)
      : design_(design),
        graph_(design.formulas().graph),
        between_(variables.between),
        is_personal_(std::move(is_personal)),
        roots_(design.likelihood_roots()),
        ids_(graph_.reachable(roots_, [&](NodeId id) { return graph_[id].is_data(); })),
        readers_(graph_.size()) {
    for (const NodeId root : roots_) ++readers_[root];
    for (const NodeId id : ids_) {
      for (const NodeId input : graph_[id].inputs()) ++readers_[input];
    }
  }

  /// A parameter that turns out to be used elsewhere ends the tastes below it, which may expose further ones.
  std::vector<LinearTastes::Group> find() {
    for (std::size_t known = SIZE_MAX; known != shared_.size();) {
      known = shared_.size();
      mark_linear();
      tastes_.clear();
      for (const NodeId id : graph_.reachable(roots_, [&](NodeId each) { return is_linear_[each]; })) {
        if (is_linear_[id]) tastes_.push_back(id);
        if (is_free(id)) shared_.insert(id);
      }
    }
    std::vector<LinearTastes::Group> groups;
    for (const NodeId taste : tastes_) join(group_of(taste), groups);
    std::erase_if(groups, [](const auto& group) {
      return group.tastes.size() != group.variables.size() || group.parameters.empty();
    });
    return groups;
  }

 private:
  [[nodiscard]] bool is_free(NodeId id) const {
    return graph_[id].kind == Kind::parameter && !design_.parameters()[graph_[id].index].fixed;
  }

  [[nodiscard]] bool is_normal_variable(const Node& node) const {
    return node.kind == Kind::draw && std::ranges::binary_search(between_, node.index) &&
           design_.formulas().draws[node.index] == kernels::Distribution::normal;
  }

  /// Whether it may stand in a taste beside the draws: as a factor or, with a person's data, as a term.
  bool is_plain(NodeId root, bool may_have_data) {
    if ((graph_[root].depends & (may_have_data ? on_draws : on_draws | on_data)) != 0) return false;
    const auto is_data = [&](NodeId id) { return graph_[id].is_data(); };
    const std::vector<NodeId> ids = graph_.reachable({&root, 1}, is_data);
    if (std::ranges::any_of(ids, [&](NodeId id) { return shared_.contains(id); })) return false;
    if ((graph_[root].depends & on_data) == 0) return true;
    Graph copy = graph_;
    return separate(copy, {&root, 1})[0].remainder == Graph::zero &&
           std::ranges::all_of(ids, [&](NodeId id) { return graph_[id].depends != on_data || is_personal_(id); });
  }

  bool is_linear(const Node& node) {
    if (node.kind != Kind::operation) return is_normal_variable(node);
    // A taste that is read twice ends there.
    const auto grows = [&](NodeId id) {
      return is_linear_[id] && (readers_[id] == 1 || graph_[id].kind == Kind::draw);
    };
    const NodeId a = node.operands[0];
    const NodeId b = node.operands[1];
    if (node.is(negate)) return grows(a);
    if (node.is(divide)) return grows(a) && is_plain(b, false);
    const bool is_sum = node.is(add) || node.is(subtract);
    if (!is_sum && !node.is(multiply)) return false;
    return (is_sum && grows(a) && grows(b)) || (grows(a) && is_plain(b, is_sum)) || (grows(b) && is_plain(a, is_sum));
  }

  void mark_linear() {
    is_linear_.assign(graph_.size(), false);
    for (const NodeId id : ids_) is_linear_[id] = (graph_[id].depends & on_draws) != 0 && is_linear(graph_[id]);
  }

  [[nodiscard]] LinearTastes::Group group_of(NodeId taste) const {
    LinearTastes::Group group{{taste}, {}, {}};
    for (const NodeId id : graph_.reachable({&taste, 1})) {
      if (is_free(id)) group.parameters.push_back(graph_[id].index);
      if (graph_[id].kind == Kind::draw)
        group.variables.push_back(std::ranges::lower_bound(between_, graph_[id].index) - between_.begin());
    }
    return group;
  }

  static void join(LinearTastes::Group group, std::vector<LinearTastes::Group>& groups) {
    const auto overlap = [](const auto& a, const auto& b) { return std::ranges::find_first_of(a, b) != a.end(); };
    const auto unite = [](auto& into, const auto& more) {
      for (const auto each : more) {
        if (std::ranges::count(into, each) == 0) into.push_back(each);
      }
    };
    std::erase_if(groups, [&](const LinearTastes::Group& other) {
      if (!overlap(group.variables, other.variables) && !overlap(group.parameters, other.parameters)) return false;
      unite(group.tastes, other.tastes);
      unite(group.variables, other.variables);
      unite(group.parameters, other.parameters);
      return true;
    });
    groups.push_back(std::move(group));
  }

  const Design& design_;
  const Graph& graph_;
  std::span<const std::size_t> between_;
  std::function<bool(NodeId)> is_personal_;
  std::vector<NodeId> roots_;
  std::vector<NodeId> ids_;
  std::vector<std::uint32_t> readers_;
  std::vector<bool> is_linear_;
  std::set<NodeId> shared_;  ///< Parameters that appear outside the tastes.
  std::vector<NodeId> tastes_;
};

}  // namespace

LinearTastes::LinearTastes(const Design& design, const Population& population)
    : design_(design), population_(population) {
  std::map<NodeId, bool> known;
  const auto is_personal = [&](NodeId data) {
    if (!known.contains(data)) known[data] = by_person(data, design.formulas().graph) != nullptr;
    return known[data];
  };
  groups_ = TasteFinder(design, population.used(), is_personal).find();
}

std::shared_ptr<const kernels::Buffer<double>> LinearTastes::by_person(NodeId data, const Graph& graph) const {
  const Observations& all = design_.observations();
  const auto values = design_.binding().on(graph).evaluate(data, all.rows);
  auto own = std::make_shared<kernels::Buffer<double>>(population_.size());
  const auto varies = [&](std::size_t person) {
    const double first = (*own)[person] = values[all.first_entry(population_.observations(person)[0])];
    return std::ranges::any_of(population_.observations(person), [&](std::uint32_t each) {
      const std::span entries(&values[all.first_entry(each)], all.entries(each));
      return !std::isfinite(first) || std::ranges::count(entries, first) < std::ssize(entries);
    });
  };
  return find_offenders(population_.size(), varies) ? nullptr : own;
}

void LinearTastes::add_entries(NodeId taste, Index number, HeldTastes& held, Graph& graph) {
  const auto add = [&](NodeId coefficient, HeldTastes::Entry entry) {
    entry.coordinate = held.layout.count++;
    held.layout.of_density.coordinates.push_back(entry.coordinate);
    held.layout.of_density.expressions.push_back(coefficient);
    held.entries.push_back(std::move(entry));
  };
  const auto of_leaf = [&](NodeId id) {
    const auto is_it = [&](std::size_t position) { return population_.used().between[position] == graph[id].index; };
    if (graph[id].kind != Kind::draw) return Gradient{};
    return Gradient{
        {static_cast<std::size_t>(std::ranges::find_if(held.variables, is_it) - held.variables.begin()), Graph::one}};
  };
  const Gradient slopes = differentiate(graph, {&taste, 1}, of_leaf)[0];
  for (const auto& [variable, slope] : slopes) add(slope, {0, number, static_cast<Index>(variable), nullptr});

  graph.substitute({&taste, 1}, [](const Node& leaf) {
    return leaf.kind == Kind::draw ? std::optional(Graph::zero) : std::nullopt;
  });
  const Separated mean = separate(graph, {&taste, 1})[0];
  for (const auto& [coefficient, column] : mean.columns) {
    if (column == Graph::zero || (graph[coefficient].depends & on_parameters) == 0) continue;
    add(coefficient, {0, number, std::nullopt, column == Graph::one ? nullptr : by_person(column, graph)});
  }
}

/// The components see the held parameters as constants, and so compute no derivatives for them.
void LinearTastes::anchor(const Vector& x, HeldTastes& held, Graph& graph) const {
  Coordinates& layout = held.layout;
  layout.moves.resize(layout.count);
  for (std::size_t k = 0; k < layout.variables; ++k) layout.moves[k] = !design_.parameters()[k].fixed;
  for (const auto& each : layout.anchors) layout.moves[each.first] = false;
  for (Coordinates::Computed* computed : {&layout.certain, &layout.random}) {
    graph.substitute(computed->expressions, [&](const Node& leaf) {
      const bool is_still = leaf.kind == Kind::parameter && !layout.moves[leaf.index];
      return is_still ? std::optional(graph.constant(x[leaf.index])) : std::nullopt;
    });
    computed->jet = Jet(graph, computed->expressions);
    for (const Jet::Slope& slope : computed->jet.slopes()) layout.moves[computed->coordinates[slope.expression]] = true;
  }
  layout.of_density.jet = Jet(graph, layout.of_density.expressions);
  for (std::size_t number = 0; number < design_.classes(); ++number) {
    const ChainRule point(layout, x, Order::value, number);
    held.anchored.emplace_back(point.coordinates().begin(), point.coordinates().end());
  }
  held.holds_all = std::count(layout.moves.begin(), layout.moves.begin() + x.size(), true) == 0;
}

std::shared_ptr<const HeldTastes> LinearTastes::hold(const Vector& x,
                                                     const std::function<bool(const Group&)>& is_wanted) {
  HeldTastes held{design_.coordinates(), x};
  std::vector<NodeId> tastes;
  for (const Group& group : groups_) {
    if (!is_wanted(group)) continue;
    std::ranges::copy(group.tastes, std::back_inserter(tastes));
    std::ranges::copy(group.variables, std::back_inserter(held.variables));
    for (const std::size_t k : group.parameters) held.layout.anchors.emplace_back(k, x[static_cast<Index>(k)]);
  }
  if (tastes.empty()) return nullptr;
  Graph graph = design_.formulas().graph;
  for (Index number = 0; const NodeId taste : tastes) add_entries(taste, number++, held, graph);
  anchor(x, held, graph);
  return std::make_shared<HeldTastes>(std::move(held));
}

}  // namespace logsum
