// What a model's expressions read of its other tables.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

/// The position of the join that a column is read through, if any.
std::optional<std::size_t> join_of(const Formulas& formulas, std::string_view column);

/// Those that some expressions need, for their own columns or for keys, ascending.
std::vector<std::size_t> joins_below(const Formulas& formulas, std::vector<NodeId> roots);

/// `graph` is the formulas' own, or a copy that has grown.
Formulas::Side side_of(const Formulas& formulas, const Graph& graph, std::span<const NodeId> roots);

/// The largest parts of some expressions that are data of one side alone, and the columns of pairs, by side.
std::array<std::vector<NodeId>, 4> parts_by_side(const Formulas& formulas, const Graph& graph,
                                                 std::span<const NodeId> roots);

/// Puts each join after those that its keys read, and finds its side. Refuses a circle, a key of both sides, and any
/// use of the zones' data outside their choice.
void settle_joins(const Model& model, Formulas& formulas);

/// Like `Graph::rewrite`. Where that would change a join's keys, the places read a new join, with `tag` in its name.
void rewrite_with_keys(Formulas& formulas, std::span<NodeId* const> places, std::string_view tag,
                       const std::function<std::optional<NodeId>(NodeId)>& replacement);

}  // namespace logsum
