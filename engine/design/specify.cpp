#include "engine/design/specify.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "engine/design/goods_reader.hpp"
#include "engine/design/outcome_reader.hpp"
#include "engine/expression/differentiate.hpp"
#include "engine/expression/explain.hpp"
#include "engine/families/choices.hpp"
#include "engine/families/registry.hpp"

namespace logsum {
namespace {

bool is_crossed(const std::vector<Formulas::Nest>& nests) {
  std::set<std::size_t> placed;
  for (const Formulas::Nest& nest : nests) {
    for (const Formulas::Member& member : nest.alternatives) {
      if (!placed.insert(member.index).second) return true;
    }
  }
  return false;
}

std::vector<Specification::Index> utilities_at(std::size_t stage, const Formulas::Choice& choice, Graph& graph) {
  std::vector<Specification::Index> indices;
  std::vector<NodeId*> places;
  indices.reserve(choice.alternatives.size());
  for (const Formulas::Alternative& each : choice.alternatives) {
    indices.push_back(
        {each.name.empty() ? "an alternative" : quote(each.name), each.utility, true, each.available, each.measures});
    places.push_back(&indices.back().expression);
  }
  if (!choice.written->is_ranking()) return indices;
  graph.rewrite(places, [&](NodeId id) {
    return graph[id].kind == Kind::stage ? std::optional(graph.constant(static_cast<double>(stage))) : std::nullopt;
  });
  return indices;
}

/// The λ with its indices at the levels that a nest's zones have, and those levels.
std::pair<NodeId, std::string> lambda_in(const Binding& binding, const Formulas::Choice& choice, const Zones& zones,
                                         Rows members, Graph& graph) {
  std::map<NodeId, NodeId> literals;
  std::vector<std::string> levels;
  NodeId lambda = choice.nests[1].lambda;
  for (const NodeId index : free_indices(graph, lambda)) {
    if (!graph[index].is_data()) continue;
    const auto values = binding.evaluate(index, members);
    if (const auto other = find_offenders(values.size(), [&](std::size_t at) { return !(values[at] == values[0]); })) {
      refuse("{}: the index of {} is missing, or varies within a nest, with {}.",
             zones.data().zones().place(members[other.first]), choice.written->nests[0].lambda.key,
             describe_cells(binding, index, members[other.first]));
    }
    levels.push_back(binding.text(values[0]));
    literals[index] = Vocabulary::is_code(values[0]) ? graph.text(levels.back()) : graph.constant(values[0]);
  }
  graph.rewrite(std::array{&lambda},
                [&](NodeId id) { return literals.contains(id) ? std::optional(literals[id]) : std::nullopt; });
  return {lambda, fmt::format("{}", fmt::join(levels, ","))};
}

std::vector<Formulas::Nest> nests_of_zones(const Binding& binding, const Formulas::Choice& choice, const Zones& zones,
                                           Graph& graph) {
  std::vector<Formulas::Nest> tree(1);
  const std::span starts = zones.nest_starts();
  for (std::size_t index = 1; index < starts.size(); ++index) {
    const std::size_t first = starts[index - 1];
    auto [lambda, level] = lambda_in(binding, choice, zones, zones.rows().subspan(first, starts[index] - first), graph);
    tree[0].nests.push_back({index});
    tree.push_back({.declared = 0, .lambda = lambda, .level = std::move(level)});
    for (std::size_t slot = first; slot < starts[index]; ++slot) tree.back().alternatives.push_back({slot});
  }
  return tree;
}

/// The picks of a ranking, the worst aside. Without observations they are those to simulate.
std::size_t depth_of(const Formulas::Choice& choice, const Situations& situations) {
  if (situations.depth > 0) return situations.depth;
  if (choice.written->depth > 0) return choice.written->depth;
  std::size_t largest = choice.alternatives.size();
  for (std::size_t own = 0; situations.is_long() && own < situations.count; ++own)
    largest = std::max(largest, situations.entries(own));
  const std::size_t most = std::max<std::size_t>(2, largest) - (choice.worst ? 2 : 1);
  return std::max<std::size_t>(1, choice.picks.empty() ? most : std::min(most, choice.picks.size()));
}

std::vector<Blueprint> specify_ranking(Blueprint first, Graph& graph, bool wants_all_stages) {
  const Formulas::Choice& choice = first.part->choice.value();
  const bool is_observed = first.part->is_observed;
  const std::size_t depth = depth_of(choice, *first.situations);
  const bool has_worst = is_observed ? first.situations->has_worst : choice.worst.has_value();
  const std::size_t worst_stage = std::max({depth, choice.written->depth, choice.picks.size()}) + 1;

  const auto utilities = [&](std::size_t stage) {
    std::vector<NodeId> nodes;
    for (const Specification::Index& index : utilities_at(stage, choice, graph)) nodes.push_back(index.expression);
    return nodes;
  };
  if (utilities(1) == utilities(2)) {
    first.specification.family = make_ranked_logit({1, depth, has_worst});
    first.stages = {1, depth, has_worst};
    return {std::move(first)};
  }
  std::vector<Blueprint> all;
  const auto add = [&](std::size_t stage, kernels::Stages stages) {
    Blueprint& blueprint = all.emplace_back(first);
    blueprint.specification = {make_ranked_logit(stages), utilities_at(stage, choice, graph)};
    blueprint.stages = stages;
  };
  const bool needs_all = is_observed || wants_all_stages;
  for (std::size_t stage = 1; stage <= (needs_all ? depth : 1); ++stage) add(stage, {stage, stage, false});
  if (has_worst && needs_all) add(worst_stage, {worst_stage, 0, true});
  return all;
}

/// Newton's method on one parameter.
void solve_for(const Jet& jet, double target, std::size_t slope, std::vector<double>& x) {
  const std::size_t k = jet.slopes()[slope].parameter;
  for (int step = 0; step < 60; ++step) {
    const std::vector<double> at = jet.at(x, kernels::Order::gradient);
    const double move = (target - at[0]) / at[1 + slope];
    if (!std::isfinite(move) || std::abs(move) < 1e-6) return;
    x[k] += jet.curvatures().empty() ? move : std::clamp(move, -1.0, 1.0);
  }
}

}  // namespace

std::vector<NodeId*> Blueprint::places() {
  std::vector<NodeId*> all = constants_of(nests);
  for (Specification::Index& index : specification.indices) {
    all.push_back(&index.expression);
    for (NodeId& measure : index.measures) all.push_back(&measure);
  }
  for (NodeId& scale : specification.scales) all.push_back(&scale);
  for (Specification::Condition& condition : specification.conditions) all.push_back(&condition.test);
  for (Specification::Starts& starts : specification.starts) {
    for (Specification::Start& start : starts) all.push_back(&start.expression);
  }
  return all;
}

std::vector<Blueprint> specify(const Reading& reading, const Observations& observations, Formulas::Part& part,
                               Graph& graph, bool wants_all_stages) {
  const auto situations = std::make_shared<Situations>(find_situations(reading, observations, part));
  Blueprint blueprint{&part, situations};
  if (!part.choice) {
    OutcomeReader reader(reading, part, graph, *situations, blueprint.levels);
    blueprint.specification = find_family(part.outcome->family.text)->specify(reader);
    for (Specification::Index& index : blueprint.specification.indices) index.name += " of " + quote(part.name());
    return {std::move(blueprint)};
  }
  const Formulas::Choice& choice = *part.choice;
  blueprint.nests = choice.nest_by ? nests_of_zones(reading.binding, choice, *situations->zones, graph) : choice.nests;
  blueprint.specification.indices = utilities_at(1, choice, graph);
  if (choice.written->is_ranking()) return specify_ranking(std::move(blueprint), graph, wants_all_stages);
  auto pick = choice.nests.empty() ? make_logit() : make_nested_logit(is_crossed(choice.nests));
  blueprint.specification.family = choice.has_counts() ? make_counts(std::move(pick)) : std::move(pick);
  return {std::move(blueprint)};
}

std::vector<Blueprint> specify_goods(const Reading& reading, const Observations& observations, Formulas::Part& part,
                                     Graph& graph, Binding& binding, bool forecasts) {
  const auto situations = std::make_shared<Situations>(find_situations(reading, observations, part));
  GoodsReader reader(reading, part, {part.is_observed, forecasts, reading.formulas.money.has_value()}, graph, binding,
                     *situations);
  std::vector<Blueprint> all;
  for (Specification& specification : goods_family().specify(reader))
    all.push_back({.part = &part,
                   .situations = situations,
                   .specification = std::move(specification),
                   .stages = {all.size() + 1, all.size() + 1}});
  for (std::size_t good = 0; Specification::Index & index : all[0].specification.indices) {
    const std::vector<NodeId>& asked = part.choice.value().alternatives[good++].measures;
    index.measures.insert(index.measures.begin(), asked.begin(), asked.end());
  }
  return all;
}

Blueprint specify_membership(const Reading& reading, const Observations& observations, Formulas::Part& part) {
  return {&part,
          std::make_shared<Situations>(find_situations(reading, observations, part)),
          {make_membership(), {{"a class in [classes]", part.keys.at("index").nodes[0]}}}};
}

void choose_starts(const Specification::Starts& starts, Graph& graph, std::span<Model::Parameter> parameters) {
  std::vector<Jet> jets;
  std::set<std::size_t> unset;
  for (Specification::Start start : starts) {
    graph.substitute({&start.expression, 1}, [](const Node& leaf) {
      return leaf.reads_cell() || leaf.kind == Kind::draw || leaf.kind == Kind::text ? std::optional(Graph::zero)
                                                                                     : std::nullopt;
    });
    for (const Jet::Slope& slope : jets.emplace_back(graph, std::span(&start.expression, 1)).slopes()) {
      if (parameters[slope.parameter].fixed) continue;
      if (parameters[slope.parameter].start != 0) return;
      unset.insert(slope.parameter);
    }
  }
  std::vector<double> x(parameters.size());
  std::ranges::transform(parameters, x.begin(), &Model::Parameter::start);
  for (std::size_t index = 0; index < jets.size(); ++index) {
    const std::vector<Jet::Slope>& slopes = jets[index].slopes();
    const std::vector<double> at = jets[index].at(x, kernels::Order::gradient);
    for (std::size_t slope = slopes.size(); slope-- > 0;) {
      if (!unset.contains(slopes[slope].parameter) || at[1 + slope] == 0) continue;
      solve_for(jets[index], starts[index].value, slope, x);
      break;
    }
    for (const Jet::Slope& slope : slopes) {
      Model::Parameter& parameter = parameters[slope.parameter];
      if (unset.erase(slope.parameter) > 0)
        parameter.start = std::clamp(x[slope.parameter], parameter.lower, parameter.upper);
    }
  }
}

}  // namespace logsum
