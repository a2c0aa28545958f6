#include "engine/model/joins.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/model/columns.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Side = Formulas::Side;
using Part = Formulas::Part;

Side side_of_column(const Formulas& formulas, std::string_view column) {
  const auto join = join_of(formulas, column);
  return join ? formulas.joins[*join].side : Side::trips;
}

void sort_joins(const Model& model, Formulas& formulas) {
  std::vector<Formulas::Join>& joins = formulas.joins;
  for (std::size_t placed = 0; placed < joins.size(); ++placed) {
    const auto is_placed = [&](const std::string& column) {
      const auto join = join_of(formulas, column);
      return !join || *join < placed;
    };
    const auto is_ready = [&](const Formulas::Join& join) {
      return std::ranges::all_of(columns_below(formulas.graph, join.keys), is_placed);
    };
    const std::span waiting = std::span(joins).subspan(placed);
    const auto ready = std::ranges::find_if(waiting, is_ready);
    if (ready == waiting.end())
      refuse_at(model, {&model.tables[waiting[0].table].on[0].formula, 0},
                "the keys of the tables lead back to each other.");
    std::iter_swap(waiting.begin(), ready);
  }
}

void find_side(const Model& model, Formulas& formulas, Formulas::Join& join) {
  if (join.keys.empty()) return;
  for (std::size_t key = 0; key < join.keys.size(); ++key) {
    if (side_of(formulas, formulas.graph, {&join.keys[key], 1}) != Side::pairs) continue;
    refuse_at(model, {&model.tables[join.table].on[key].formula, 0},
              "a key must depend on the situation or on the alternative, not on both.");
  }
  join.side = std::max(Side::trips, side_of(formulas, formulas.graph, join.keys));
}

/// The expressions that have one value for a whole situation.
std::vector<NodeId> roots_of_trips(Formulas& formulas) {
  std::vector<NodeId> roots = formulas.ids();
  for (const auto& root : {formulas.keep, formulas.weight, formulas.frequency, formulas.segment}) {
    if (root) roots.push_back(*root);
  }
  std::vector<NodeId*> places = formulas.select({&Part::indices, &Part::conditions, &Part::observations});
  Formulas::Alternative& zone = formulas.parts[0].choice.value().alternatives[0];
  std::erase(places, &zone.utility);
  std::erase(places, &zone.available);
  std::ranges::copy(values_of(places), std::back_inserter(roots));
  return roots;
}

void require_side(const Model& model, const Formulas& formulas, std::span<const NodeId> roots, Side side,
                  std::string_view problem) {
  for (const std::string& column : columns_below(formulas.graph, roots)) {
    if (side_of_column(formulas, column) != side)
      refuse_at(model, formulas.column_spots.at(column), fmt::format("{} {}", quote(column), problem));
  }
}

}  // namespace

std::optional<std::size_t> join_of(const Formulas& formulas, std::string_view column) {
  const auto name = formulas.joins.empty() ? std::nullopt : JoinedName::of(column);
  for (std::size_t join = 0; name && join < formulas.joins.size(); ++join) {
    if (formulas.joins[join].name == name->join) return join;
  }
  return std::nullopt;
}

std::vector<std::size_t> joins_below(const Formulas& formulas, std::vector<NodeId> roots) {
  std::set<std::size_t> found;
  while (!roots.empty()) {
    for (const std::string& column : columns_below(formulas.graph, std::exchange(roots, {}))) {
      const auto join = join_of(formulas, column);
      if (join && found.insert(*join).second) std::ranges::copy(formulas.joins[*join].keys, std::back_inserter(roots));
    }
  }
  return {found.begin(), found.end()};
}

Side side_of(const Formulas& formulas, const Graph& graph, std::span<const NodeId> roots) {
  int side = Side::nowhere;
  for (const std::string& column : columns_below(graph, roots)) side |= side_of_column(formulas, column);
  return static_cast<Side>(side);
}

std::array<std::vector<NodeId>, 4> parts_by_side(const Formulas& formulas, const Graph& graph,
                                                 std::span<const NodeId> roots) {
  std::unordered_map<NodeId, int> sides;
  for (const NodeId id : graph.reachable(roots)) {
    int side = graph[id].reads_cell() ? side_of_column(formulas, graph.columns()[graph[id].index]) : Side::nowhere;
    for (const NodeId input : graph[id].inputs()) side |= sides.at(input);
    sides.emplace(id, side);
  }
  const auto is_part = [&](NodeId id) {
    return graph[id].is_data() && (sides.at(id) != Side::pairs || graph[id].reads_cell());
  };
  std::array<std::vector<NodeId>, 4> parts;
  for (const NodeId id : graph.reachable(roots, is_part)) {
    if (is_part(id) && graph[id].kind != Kind::constant)
      parts.at(std::max<int>(Side::trips, sides.at(id))).push_back(id);
  }
  return parts;
}

void settle_joins(const Model& model, Formulas& formulas) {
  sort_joins(model, formulas);
  for (Formulas::Join& join : formulas.joins) find_side(model, formulas, join);
  if (!model.data.alternatives) return;
  require_side(model, formulas, roots_of_trips(formulas), Side::trips,
               "differs by alternative, so only [every_alternative] can use it. To leave zones out, use `available`.");
  const Formulas::Choice& choice = formulas.parts[0].choice.value();
  if (choice.nest_by) {
    require_side(model, formulas, std::array{*choice.nest_by, choice.nests[1].lambda}, Side::zones,
                 "depends on the situation, so it cannot make the nests or their lambdas.");
  }
}

void rewrite_with_keys(Formulas& formulas, std::span<NodeId* const> places, std::string_view tag,
                       const std::function<std::optional<NodeId>(NodeId)>& replacement) {
  Graph& graph = formulas.graph;
  std::map<std::size_t, std::string> new_names;
  const auto replace_or_rename = [&](NodeId id) -> std::optional<NodeId> {
    if (const auto replaced = replacement(id)) return replaced;
    const Node leaf = graph[id];
    if (new_names.empty() || !leaf.reads_cell()) return std::nullopt;
    const std::string column = graph.columns()[leaf.index];
    const auto join = join_of(formulas, column);
    if (!join || !new_names.contains(*join)) return std::nullopt;
    const std::string renamed = new_names[*join] + column.substr(formulas.joins[*join].name.size());
    formulas.column_spots.emplace(renamed, formulas.column_spots.at(column));
    return graph.read_as(leaf.kind, graph.column(renamed));
  };
  for (std::size_t index = 0, count = formulas.joins.size(); index < count; ++index) {
    Formulas::Join join = formulas.joins[index];
    for (NodeId& key : join.keys) graph.rewrite(std::array{&key}, replace_or_rename);
    if (join.keys == formulas.joins[index].keys) continue;
    new_names[index] = join.name += fmt::format("[{}]", tag);
    formulas.joins.push_back(std::move(join));
  }
  graph.rewrite(places, replace_or_rename);
}

}  // namespace logsum
