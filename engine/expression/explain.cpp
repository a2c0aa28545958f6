#include "engine/expression/explain.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

Explanation explain_cell(const Binding& binding, const Node& leaf, std::uint32_t row) {
  const std::string& name = binding.graph().columns()[leaf.index];
  const double cell = binding.cells(leaf)[row];
  const std::string text = binding.table().text(cell);
  const std::string holds = fmt::format("column {} holds {}", quote(name), quote(text));
  const std::string guard = fmt::format(
      "Drop such rows with data.keep = \"not missing({0})\", or give a value with "
      "if(missing({0}), 0, {0}).",
      name);
  if (text.empty()) return {fmt::format("column {} is empty", quote(name)), guard};
  if (spells_missing(text) || binding.is_declared_missing(leaf, cell)) return {holds + ", a missing value", guard};
  if (parse_number(text, Decimal::point) || parse_number(text, Decimal::comma)) {
    return {holds + ", whose decimal mark is unclear or differs from the rest of the file",
            R"(Set data.decimal to "." or ",", and use one mark throughout.)"};
  }
  return {holds + ", which is not a finite number",
          "Mend the cell, compare it with 'text', or list it in data.missing."};
}

Explanation explain_operation(Operation operation, double a, double b) {
  switch (operation) {
    case Operation::log:
      return {fmt::format("log or boxcox is given {:g}, but needs a positive argument", a),
              "Where that is meant, write if(x > 0, log(x), 0) or if(x > 0, boxcox(x, shape), 0)."};
    case Operation::sqrt: return {fmt::format("sqrt is given {:g}", a), "It needs an argument that is not negative."};
    case Operation::power: return {fmt::format("{:g} ^ {:g} has no value", a, b), "Guard it with if(test, x ^ p, 0)."};
    case Operation::divide:
      if (b == 0) return {"there is a division by zero", "Guard it with if(x != 0, a / x, 0)."};
      [[fallthrough]];
    default: return {"a result is too large for a number", "Rescale the column, or start nearer to zero."};
  }
}

}  // namespace

Explanation explain_missing(const Binding& binding, NodeId root, std::uint32_t row) {
  const Graph& graph = binding.graph();
  if (graph[root].reads_cell()) return explain_cell(binding, graph[root], row);
  const std::vector<NodeId> ids = graph.reachable({&root, 1});
  const std::vector<double> values = binding.evaluate(ids, row);
  const auto value = [&](NodeId id) { return values[std::ranges::lower_bound(ids, id) - ids.begin()]; };
  for (NodeId id = root;;) {
    const Node& node = graph[id];
    if (node.reads_cell()) return explain_cell(binding, node, row);
    if (node.kind == Kind::constant)
      return {"a part without any column, such as log(0), has no value", "Check its numbers and the starting values."};
    std::vector<NodeId> used(node.inputs().begin(), node.inputs().end());
    if (node.is(Operation::select)) used = {used[0], used[value(used[0]) == 0 ? 2 : 1]};
    const auto cause = std::ranges::find_if(used, [&](NodeId input) { return !std::isfinite(value(input)); });
    if (cause != used.end()) {
      id = *cause;
      continue;
    }
    Explanation explanation = explain_operation(node.operation, value(used[0]), value(used.back()));
    explanation.cause += fmt::format(" ({})", describe_cells(binding, id, row));
    return explanation;
  }
}

std::string describe_cells(const Binding& binding, NodeId root, std::uint32_t row) {
  const Graph& graph = binding.graph();
  std::set<std::uint32_t> seen;
  std::vector<std::string> cells;
  for (const NodeId id : graph.reachable({&root, 1})) {
    if (!graph[id].reads_cell() || !seen.insert(graph[id].index).second) continue;
    const double cell = binding.cells(graph[id])[row];
    const std::string text = binding.table().text(cell);
    cells.push_back(fmt::format("{} = {}", graph.columns()[graph[id].index], std::isnan(cell) ? quote(text) : text));
  }
  return cells.empty() ? "constants alone" : list_of(cells, 6);
}

}  // namespace logsum
