#include "engine/design/faults.hpp"

#include "engine/design/zone_faults.hpp"

#include <algorithm>

#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

/// The rows in which an index counts.
struct OpenRows {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> situations;
  std::vector<bool> is_picked;
};

class Inspector {
 public:
  Inspector(const Binding& binding, const Blueprint& blueprint)
      : binding_(binding),
        table_(binding.table()),
        blueprint_(blueprint),
        all_(*blueprint.situations),
        presence_(all_.presence(blueprint.specification.indices.size())) {}

  /// Refuses a missing availability, and the choice of an alternative that is unavailable.
  [[nodiscard]] OpenRows open_rows(std::size_t index) const {
    const Specification::Index& written = blueprint_.specification.indices[index];
    const Situations::Presence& present = presence_[index];
    const auto available =
        evaluate_finite(binding_, written.available, present.rows, "the availability of " + written.name);
    const auto is_impossible = [&](std::size_t at) {
      return available[at] == 0 && is_picked(index, present.entry(at));
    };
    if (const auto impossible = find_offenders(available.size(), is_impossible)) {
      const std::uint32_t row = present.rows[impossible.first];
      refuse(
          "{}: the chosen alternative{} is unavailable: {}{}. Mend its `available` or the data, or drop such rows with "
          "data.keep.",
          table_.place(row), written.name.starts_with('\'') ? " " + written.name : "",
          describe_cells(binding_, written.available, row), such(impossible.count));
    }
    OpenRows open;
    for (std::size_t at = 0; at < available.size(); ++at) {
      if (available[at] == 0) continue;
      open.rows.push_back(present.rows[at]);
      open.situations.push_back(all_.situation_at(present.entry(at)));
      open.is_picked.push_back(is_picked(index, present.entry(at)));
    }
    return open;
  }

  /// The message for the rows in which a part of an index is missing, if there are any.
  [[nodiscard]] std::optional<std::string> explain(NodeId part, const std::string& name, const OpenRows& open) const {
    const auto values = binding_.evaluate(part, open.rows);
    Offenders missing;
    bool is_ever_picked = false;
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (std::isfinite(values[at])) continue;
      if (missing.count++ == 0 || open.rows[at] < open.rows[missing.first]) missing.first = at;
      is_ever_picked |= open.is_picked[at];
    }
    if (!missing) return std::nullopt;
    const std::uint32_t row = open.rows[missing.first];
    const Explanation why = explain_missing(binding_, part, row);
    return fmt::format("{}: {}, so {}{} has no value{}. {}.", table_.place(row), why.cause,
                       blueprint_.part->choice ? "the utility of " : "", name, such(missing.count),
                       advice(why, missing.count == values.size(), is_ever_picked));
  }

  /// The same for the first of several parts of an index that is missing anywhere.
  [[nodiscard]] std::optional<std::string> explain(std::size_t index, std::span<const NodeId> parts) const {
    const Specification::Index& written = blueprint_.specification.indices[index];
    if (all_.zones) return explain_in_zones(binding_, *all_.zones, written.available, parts);
    const OpenRows open = open_rows(index);
    for (const NodeId part : parts) {
      if (auto message = explain(part, written.name, open)) return message;
    }
    return std::nullopt;
  }

 private:
  [[nodiscard]] bool is_picked(std::size_t index, std::size_t entry) const {
    const std::size_t own = all_.situation_at(entry);
    if (!all_.marks.empty()) return all_.marks[all_.is_long() ? entry : all_.cell(own, index)] != 0;
    if (all_.observed != Situations::Observed::pick) return false;
    return all_.is_long() ? all_.entry_of(own, all_.chosen[own]) == entry : all_.chosen[own] == index;
  }

  /// The first advice must work. Dropping rows does not if it drops them all, or a situation's chosen one.
  [[nodiscard]] std::string advice(const Explanation& why, bool is_everywhere, bool is_ever_picked) const {
    if (why.guard.empty() || is_everywhere) return capitalised(why.mend);
    if (!blueprint_.part->choice)
      return fmt::format("Leave such rows out of the outcome with when = \"{}\", or {}", why.guard, why.mend);
    if (!is_ever_picked)
      return fmt::format("If it is not on offer there, give it available = \"{}\". If it is, {}", why.guard, why.mend);
    if (all_.is_long()) return capitalised(why.mend);
    return fmt::format("{}, or drop such rows with data.keep = \"{}\"", capitalised(why.mend), why.guard);
  }

  const Binding& binding_;
  const Table& table_;
  const Blueprint& blueprint_;
  const Situations& all_;
  std::vector<Situations::Presence> presence_;
};

/// The expression and its slopes, with numbers for the parameters.
std::vector<NodeId> with_slopes_at(Graph& graph, NodeId expression, std::span<const double> parameters) {
  std::vector<NodeId> all{expression};
  const auto of_leaf = [&](NodeId id) {
    return graph[id].kind == Kind::parameter ? Gradient{{graph[id].index, Graph::one}} : Gradient{};
  };
  const std::vector<Gradient> gradients = differentiate(graph, all, of_leaf);
  for (const auto& slope : gradients[0]) all.push_back(slope.second);
  for (NodeId& each : all) each = at_values(graph, each, [&](std::size_t k) { return parameters[k]; });
  return all;
}

std::optional<std::string> explain_condition(const Binding& binding, const Blueprint& blueprint, NodeId test,
                                             const std::string& problem) {
  const Rows rows = blueprint.situations->rows;
  const auto values = binding.evaluate(test, rows);
  const auto failing = find_offenders(rows.size(), [&](std::size_t at) { return values[at] != 1; });
  if (!failing) return std::nullopt;
  const std::uint32_t row = rows[failing.first];
  const std::string name = quote(blueprint.part->name());
  if (binding.graph()[test].kind == Kind::constant) return fmt::format("in the outcome {}, {}.", name, problem);
  if (values[failing.first] == 0)
    return fmt::format("{}{}: in the outcome {}, {}.", binding.table().place(row), such(failing.count), name, problem);
  const Explanation why = explain_missing(binding, test, row);
  return fmt::format("{}: {}, so the outcome {} has no value{}. {}.", binding.table().place(row), why.cause, name,
                     such(failing.count), capitalised(why.mend));
}

void require_in_rows(const Binding& binding, const Blueprint& blueprint, const Terms& terms) {
  const Inspector inspector(binding, blueprint);
  const Situations& all = *blueprint.situations;
  std::vector<bool> has_option(all.count);
  for (std::size_t index = 0; index < terms.indices.size(); ++index) {
    const OpenRows open = inspector.open_rows(index);
    for (const std::uint32_t situation : open.situations) has_option[situation] = true;
    for (const NodeId part : terms.indices[index].needs()) {
      if (const auto message = inspector.explain(part, blueprint.specification.indices[index].name, open))
        throw InputError(*message);
    }
  }
  const Table& table = binding.table();
  if (const auto stuck = find_offenders(all.count, [&](std::size_t situation) { return !has_option[situation]; }))
    refuse("{}: no alternative is available{}.", table.place(all.first_row(stuck.first)),
           such(stuck.count, "situations"));
}

}  // namespace

void refuse_unpackable(const Binding& binding, const Blueprint& blueprint, const Terms& terms) {
  const Situations& all = *blueprint.situations;
  if (all.zones) {
    require_in_zones(binding, *all.zones, terms.indices[0].available, terms.indices[0].needs());
    require_choices_open(binding, all, terms.indices[0].available);
  } else {
    require_in_rows(binding, blueprint, terms);
  }
  refuse("{}: a term is too large for a number. Rescale its columns.", binding.table().source());
}

std::optional<std::string> explain_undefined(const Design& design, std::span<const double> parameters) {
  Graph graph = design.formulas().graph;
  const Binding binding = design.binding().on(graph);
  for (const Component& component : design.components()) {
    const Blueprint& blueprint = component.blueprint();
    const Inspector inspector(binding, blueprint);
    for (std::size_t index = 0; index < component.terms().indices.size(); ++index) {
      const NodeId remainder = component.terms().indices[index].written_remainder;
      if (remainder == Graph::zero) continue;
      if (auto message = inspector.explain(index, with_slopes_at(graph, remainder, parameters))) return message;
    }
    for (const auto& [test, problem] : blueprint.specification.conditions) {
      const NodeId settled = at_values(graph, test, [&](std::size_t k) { return parameters[k]; });
      if (auto message = explain_condition(binding, blueprint, settled, problem)) return message;
    }
  }
  return std::nullopt;
}

}  // namespace logsum
