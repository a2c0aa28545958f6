#include "engine/prediction/applying.hpp"

#include <algorithm>
#include <set>

#include "engine/model/columns.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_named_alternatives = 1000;

/// Data for a forecast often keeps the column, and leaves it empty or fills it with zeros.
bool is_blank(const Table& table, const std::string& name, bool may_be_zero) {
  const double* cells = table.require(name).cells;
  return std::all_of(cells, cells + table.rows(), [&](double cell) {
    const std::string text = table.text(cell);
    return table.marks_missing(text, true) || (!may_be_zero && parse_number(text, Decimal::likely_point) == 0);
  });
}

/// Whether a column of zeros is something to have observed in every row.
bool may_be_zero(const Formulas::Part& part, const Graph& graph) {
  if (!part.choice) {
    const auto levels = part.keys.find("levels");
    return levels == part.keys.end() || std::ranges::count(levels->second.nodes, Graph::zero) > 0;
  }
  const Formulas::Choice& choice = *part.choice;
  if (choice.is_long || choice.picks.empty()) return false;
  return !graph[choice.picks[0]].reads_cell() ||
         std::ranges::count(choice.alternatives, Graph::zero, &Formulas::Alternative::id) > 0;
}

bool has_observations(Formulas::Part& part, const Graph& graph, const Table& table, std::vector<std::string>& notes) {
  const std::vector<NodeId> roots = values_of(part.observations());
  if (!absent_columns(graph, roots, table).empty()) return false;
  const std::vector<std::string> columns = columns_below(graph, roots);
  const auto is_blank_here = [&](const std::string& name) { return is_blank(table, name, may_be_zero(part, graph)); };
  if (columns.empty() || !std::ranges::all_of(columns, is_blank_here)) return true;
  notes.push_back(fmt::format("{} {} only blanks or zeros, so the prediction goes without {} and gives no fit.",
                              list_of(columns), columns.size() == 1 ? "holds" : "hold",
                              part.choice ? "observed choices" : "observations"));
  return false;
}

bool needs_levels(const Formulas::Part& part) {
  const auto observed = part.keys.find("observed");
  return observed != part.keys.end() && observed->second.type == FamilyEntry::Key::Type::observed_level &&
         !part.keys.contains("levels");
}

}  // namespace

Model fit_to(Model model, const Table& table, std::vector<std::string>& notes) {
  const Formulas formulas = compile(model, &table);
  const auto absent = [&](std::optional<NodeId> root) {
    return root ? absent_columns(formulas.graph, {&*root, 1}, table) : std::vector<std::string>();
  };
  if (const auto columns = absent(formulas.keep); !columns.empty() && model.data.keep.value().line > 0) {
    refuse(
        "The model's data.keep = {} needs the column {}, which {} lacks. Give --keep to replace it; --keep 1 keeps "
        "every row.",
        quote(model.data.keep.value().text), quote(columns[0]), table.source());
  }
  const auto go_without = [&](std::optional<NodeId> root, std::optional<Formula>& formula) {
    const auto columns = absent(root);
    if (columns.empty()) return;
    notes.push_back(
        fmt::format("The data lacks {}, so the prediction goes without {}.", list_of(columns), formula.value().key));
    formula.reset();
  };
  go_without(formulas.weight, model.data.weight);
  go_without(formulas.frequency, model.data.frequency);
  if (!formulas.is_mixed() && !absent_columns(formulas.graph, formulas.panel, table).empty()) {
    model.data.panel.clear();
    for (Model::Outcome& outcome : model.outcomes) outcome.is_per_person = false;
  }
  model.data.cluster.clear();
  std::erase_if(model.data.missing,
                [&](const auto& codes) { return !codes.first.empty() && table.find(codes.first) == nullptr; });
  return model;
}

Model with_named_alternatives(Model model, const Table& table) {
  if (model.choice.is_labelled() || !model.choice.exists() || !model.data.alternative) return model;
  const Table::Column* column = table.find(without_backquotes(model.data.alternative->text));
  if (column == nullptr) return model;
  std::set<std::uint64_t> seen;
  std::map<std::pair<double, std::string>, std::string> ids;  // Numbers in their order, then texts.
  for (const double cell : std::span(column->cells, table.rows())) {
    if (!seen.insert(std::bit_cast<std::uint64_t>(cell)).second || table.text(cell).empty()) continue;
    if (seen.size() > most_named_alternatives) return model;
    const std::string text = table.text(cell);
    const auto number = exact_number(text);
    // Ids such as 1.1 and 1.10 differ as text, but not as names of alternatives.
    if (!ids.emplace(std::pair(number.value_or(HUGE_VAL), number ? "" : text), text).second) return model;
  }
  std::vector<Model::Alternative>& named = model.choice.alternatives;
  const auto is_outside = [&](const auto& entry) {
    return !named.empty() && fold(entry.second) == fold(named[0].id.text);
  };
  if (std::ranges::any_of(ids, is_outside)) return model;
  for (const auto& entry : ids) named.push_back({entry.second, {entry.second, "data.alternative", 0}});
  return model;
}

void choose_observed(Formulas& formulas, const Table& table, Observing observing, std::vector<std::string>& notes) {
  const Graph& graph = formulas.graph;
  // A part without `observed`, such as a custom one, has its observations inside its indices.
  std::erase_if(formulas.parts, [&](Formulas::Part& part) {
    if (part.choice || part.keys.contains("observed")) return false;
    return observing != Observing::if_possible || !absent_columns(graph, values_of(part.indices()), table).empty();
  });
  for (Formulas::Part& part : formulas.parts) {
    std::vector<std::string> unwanted;
    const bool is_there = has_observations(part, graph, table, observing == Observing::if_possible ? notes : unwanted);
    // A `when` that asks whether there is an observation has no meaning without any.
    const std::vector<std::string> own = columns_below(graph, values_of(part.observations()));
    const std::vector<std::string> tested = columns_below(graph, {&part.when, 1});
    if (!is_there && std::ranges::find_first_of(tested, own) != tested.end()) part.when = Graph::one;
    part.has_totals = is_there && part.choice && part.choice->has_counts();
    part.is_observed =
        is_there && (observing == Observing::if_possible || (observing == Observing::levels && needs_levels(part)));
  }
}

}  // namespace logsum
