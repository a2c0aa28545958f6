#include "engine/prediction/applying.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "engine/design/design.hpp"
#include "engine/model/columns.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

/// Data for a forecast often keeps the column, and leaves it empty or fills it with zeros.
bool is_blank(Table::Location column, bool may_be_zero) {
  const Table& table = *column.table;
  const double* cells = column.column->cells;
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
  const auto is_blank_here = [&](const std::string& name) {
    return is_blank(table.locate(name), may_be_zero(part, graph));
  };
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
  model.data.sample = 0;
  std::erase_if(model.data.missing,
                [&](const auto& codes) { return !codes.first.empty() && table.locate(codes.first).column == nullptr; });
  return model;
}

Model with_values(Model model, std::span<const Model::Named> values) {
  for (const auto& [name, formula] : values) {
    if (std::ranges::count(values, name, &Model::Named::name) > 1) refuse("--set: {} is set twice.", quote(name));
    const std::optional<double> value = parse_number(formula.text, Decimal::likely_point);
    if (!value) refuse("--set: the parameter {} needs a number, not {}.", quote(name), quote(formula.text));
    for (double* start : starts_called(model, name, "--set")) *start = *value;
  }
  return model;
}

std::vector<double*> starts_called(Model& model, const std::string& name, std::string_view option) {
  std::vector<double*> starts;
  std::vector<std::string> known;
  for (Model::Parameter& parameter : model.parameters) {
    const bool is_whole = known.emplace_back(parameter.name) == name;
    if (is_whole && parameter.members.empty()) parameter.starts.clear();
    if (is_whole && parameter.members.empty()) starts.push_back(&parameter.start);
    for (Model::Member& member : parameter.members) {
      const bool is_it = is_member_called(known.emplace_back(member_name(parameter.name, member.levels)), name);
      if (is_it || (is_whole && !is_base(parameter, member.levels))) starts.push_back(&member.start);
    }
  }
  if (starts.empty()) refuse("{}: {} is not a parameter.{}", option, quote(name), suggestion(name, known));
  return starts;
}

bool is_member_called(const std::string& member, std::string name) {
  boost::replace_all(name, ", ", ",");
  std::erase_if(name, [](char c) { return c == '\'' || c == '"'; });
  return fold(member) == fold(name);
}

Model with_members(Model model, const Table& table) {
  std::vector<std::string> notes;
  const Model fitted = fit_to(model, table, notes);
  Formulas formulas = compile(fitted, &table);
  if (std::ranges::count(formulas.index_counts, 0) == std::ssize(model.parameters)) return model;
  choose_observed(formulas, table, Observing::levels, notes);
  const Design design(fitted, std::move(formulas), table, Design::Use::prediction);
  std::map<std::string, double> starts;
  for (const Model::Parameter& member : design.parameters()) starts[member.name] = member.start;
  for (std::size_t family = 0; family < model.parameters.size(); ++family) {
    Model::Parameter& declared = model.parameters[family];
    if (!declared.members.empty()) continue;
    for (auto& levels : design.members().levels(family))
      declared.members.push_back({levels, starts.at(member_name(declared.name, levels))});
  }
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
    part.has_totals = is_there && part.choice && (part.choice->has_counts() || part.choice->written->has_amounts());
    part.is_observed =
        is_there && (observing == Observing::if_possible || (observing == Observing::levels && needs_levels(part)));
  }
}

}  // namespace logsum
