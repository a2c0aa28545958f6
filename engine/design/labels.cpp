#include "engine/design/labels.hpp"

#include <algorithm>
#include <set>

#include "engine/table/dates.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_labels = 1000;

/// The label nodes of the columns that are compared with a text.
std::set<NodeId> compared_columns(const Formulas& formulas) {
  const Graph& graph = formulas.graph;
  std::set<NodeId> columns;
  for (const NodeId id : graph.reachable(formulas.roots({&Formulas::Part::indices, &Formulas::Part::conditions}))) {
    if (!graph[id].is(Operation::equal) && !graph[id].is(Operation::not_equal)) continue;
    for (const std::size_t side : {0, 1}) {
      const NodeId subject = graph[id].operands[side];
      if (graph[subject].kind == Kind::label && graph[graph[id].operands[1 - side]].is_text) columns.insert(subject);
    }
  }
  for (const NodeId id : formulas.ids()) columns.erase(id);
  if (formulas.alternative) columns.erase(*formulas.alternative);
  return columns;
}

/// Those of a column's own table that count.
Rows rows_of(const Design& design, const Node& leaf) {
  const Table& table = design.binding().table_of(leaf);
  return &table == &design.binding().table() ? design.observations().rows : Rows::range(0, table.rows());
}

/// The texts that an expression can give.
std::vector<std::string> texts_given(const Graph& graph, NodeId root) {
  std::vector<std::string> texts;
  for (std::vector<NodeId> waiting{root}; !waiting.empty();) {
    const Node node = graph[waiting.back()];
    waiting.pop_back();
    if (node.kind == Kind::text) texts.push_back(graph.texts()[node.index]);
    if (node.is(Operation::select)) waiting.insert(waiting.end(), {node.operands[1], node.operands[2]});
  }
  return texts;
}

class Known {
 public:
  Known(const Model& model, const std::vector<Results::Labels>& seen) : seen_(seen) {
    // Alternatives' columns share their labels, though a small sample may not show each in all of them.
    for (const Results::Labels& column : seen) {
      for (const std::string& text : column.labels) texts_.insert(fold(text));
    }
    const Formulas written = compile(model);
    for (const std::string& text : written.graph.texts()) texts_.insert(fold(text));
  }

  /// `where` is only called for the message.
  void require(const std::string& column, const std::string& label, const std::function<std::string()>& where) const {
    const auto own =
        std::ranges::find(seen_, fold(column), [](const Results::Labels& each) { return fold(each.column); });
    if (own == seen_.end() || texts_.contains(fold(label))) return;
    refuse(
        "{}: column {} holds {}, a label that the estimation never saw.{} It saw {}. Correct the label; or, if it is "
        "really new and should count as none of the texts that the model names, give --new-labels.",
        where(), quote(column), quote(label), suggestion(label, own->labels), list_of(own->labels));
  }

 private:
  const std::vector<Results::Labels>& seen_;
  std::set<std::wstring> texts_;
};

}  // namespace

std::vector<Results::Labels> labels_seen(const Design& design) {
  const Graph& graph = design.formulas().graph;
  std::vector<Results::Labels> seen;
  for (const NodeId id : compared_columns(design.formulas())) {
    std::vector<std::string> labels = design.binding().labels(graph[id], rows_of(design, graph[id]));
    if (labels.size() > most_labels ||
        std::ranges::any_of(labels, [](const std::string& text) { return parse_date(text).has_value(); }))
      continue;
    std::ranges::sort(labels);
    seen.push_back({graph.columns()[graph[id].index], std::move(labels)});
  }
  return seen;
}

void require_known_labels(const Model& model, const Design& design, const std::vector<Results::Labels>& seen,
                          std::span<const Model::Named> settings) {
  if (seen.empty()) return;
  const Known known(model, seen);
  const Graph& graph = design.formulas().graph;
  for (std::size_t index = 0; index < settings.size(); ++index) {
    for (const std::string& text : texts_given(graph, design.formulas().extras[index]))
      known.require(settings[index].name, text, [] { return "--set"; });
  }
  const Binding& binding = design.binding();
  for (const NodeId id : compared_columns(design.formulas())) {
    const Table& table = binding.table_of(graph[id]);
    const Rows rows = rows_of(design, graph[id]);
    for (const std::string& label : binding.labels(graph[id], rows)) {
      known.require(graph.columns()[graph[id].index], label, [&] {
        const auto holding = find_offenders(
            rows.size(), [&](std::size_t at) { return table.text(binding.cells(graph[id])[rows[at]]) == label; });
        return table.place(rows[holding.first]) + such(holding.count);
      });
    }
  }
}

}  // namespace logsum
