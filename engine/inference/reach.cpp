// Reading what a model's parameters can do from its formulas.
#include "engine/estimate.hpp"
#include "engine/expression/differentiate.hpp"
#include "engine/expression/separate.hpp"
#include "engine/inference/restriction.hpp"
#include "engine/model/members.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

void add_columns(const Graph& graph, NodeId root, Reach::Columns& columns) {
  for (const NodeId id : graph.reachable({&root, 1})) {
    if (!graph[id].reads_cell()) continue;
    const std::string& name = graph.columns()[graph[id].index];
    columns.emplace(fold(name), name);
  }
}

void add_terms(Graph& graph, std::span<const NodeId> utilities, Reach& reach) {
  std::set<NodeId> coefficients;
  for (const Separated& utility : separate(graph, utilities)) {
    for (const auto& [coefficient, column] : utility.columns) {
      if ((graph[coefficient].depends & on_parameters) == 0) continue;
      coefficients.insert(coefficient);
      add_columns(graph, column, reach.weighed);
    }
    if ((graph[utility.remainder].depends & on_parameters) == 0) continue;
    add_columns(graph, utility.remainder, reach.weighed);
    add_columns(graph, utility.remainder, reach.transformed);
  }
  reach.coefficients = coefficients.size();
}

/// By derivatives, so that a draw whose deviation is fixed at 0 counts for nothing.
void add_draws(Graph& graph, std::span<const NodeId> utilities, std::span<const kernels::Distribution> draws,
               Reach& reach) {
  const auto of_leaf = [&](NodeId id) {
    return graph[id].kind == Kind::draw ? Gradient{{graph[id].index, Graph::one}} : Gradient{};
  };
  std::vector<NodeId> slopes;
  for (const Gradient& gradient : differentiate(graph, utilities, of_leaf)) {
    for (const auto& [draw, slope] : gradient) {
      reach.distributions.insert(static_cast<int>(draws[draw]));
      slopes.push_back(slope);
    }
  }
  for (const Separated& slope : separate(graph, slopes)) {
    add_columns(graph, slope.remainder, reach.random);
    for (const auto& term : slope.columns) {
      add_columns(graph, term.second, reach.random);
      if (graph[term.second].kind == Kind::constant) reach.random.emplace();
    }
  }
}

/// With the values of fixed parameters in their place.
NodeId settled(Graph& graph, NodeId root, const Results& results) {
  graph.substitute({&root, 1}, [&](const Node& leaf) -> std::optional<NodeId> {
    if (leaf.kind != Kind::parameter) return std::nullopt;
    const Estimate& parameter = results.parameters.at(leaf.index);
    return parameter.status == Estimate::Status::fixed ? std::optional(graph.constant(parameter.value)) : std::nullopt;
  });
  return root;
}

/// Members come after their nest in the tree, so going backwards finds them done.
std::vector<Reach::Nest> nests_of(const Formulas::Choice& choice, Graph& graph, const Results& results) {
  std::vector<Reach::Nest> nests(choice.nests.size());
  for (std::size_t index = nests.size(); index-- > 0;) {
    const Formulas::Nest& nest = choice.nests[index];
    if (!nest.declared) continue;
    const auto admit = [&](const std::string& alternative, NodeId written_share, bool is_free_below) {
      const NodeId share = settled(graph, written_share, results);
      if (share != Graph::zero) nests[index].members[alternative] |= is_free_below || !graph[share].is_data();
    };
    for (const auto& [alternative, share] : nest.alternatives)
      admit(choice.written->alternatives[alternative].id.text, share, false);
    for (const Formulas::Member& inner : nest.nests) {
      for (const auto& [alternative, is_free] : nests[inner.index].members) admit(alternative, inner.share, is_free);
    }
    const Node lambda = graph[settled(graph, nest.lambda, results)];
    nests[index].lambda = lambda.is_data() ? lambda.value : NAN;
    nests[index].name = choice.written->nests[*nest.declared].name;
  }
  std::erase_if(nests, [](const Reach::Nest& nest) { return nest.lambda == 1 || nest.members.size() < 2; });
  return nests;
}

}  // namespace

Reach reach_of(const Results& results) {
  const Model model = model_of(results);
  Formulas formulas = compile(model);
  Graph& graph = formulas.graph;
  const std::vector<NodeId*> places = formulas.select({&Formulas::Part::indices, &Formulas::Part::constants});
  Members members(model, formulas, true);
  members.add_known(values_of(places));
  members.expand(places);
  std::vector<NodeId> utilities = formulas.roots({&Formulas::Part::indices});
  // The stage of a ranking and the class act like columns.
  graph.substitute(utilities, [&](const Node& leaf) {
    if (leaf.kind == Kind::latent_class) return std::optional(graph.column("class"));
    return leaf.kind == Kind::stage ? std::optional(graph.column("stage")) : std::optional<NodeId>();
  });
  for (NodeId& utility : utilities) utility = settled(graph, utility, results);

  Reach reach{.people = results.people};
  for (const Formulas::Part& part : formulas.parts) {
    if (part.choice) std::ranges::move(nests_of(*part.choice, graph, results), std::back_inserter(reach.nests));
  }
  add_terms(formulas.graph, utilities, reach);
  for (const Formulas::Part& part : formulas.parts)
    reach.coefficients += part.default_family ? members.levels(*part.default_family).size() : 0;
  add_draws(formulas.graph, utilities, formulas.draws, reach);
  // Another model can tell the alternatives apart by naming them.
  if (model.data.alternative) reach.weighed.erase(fold(without_backquotes(model.data.alternative->text)));
  return reach;
}

}  // namespace logsum
