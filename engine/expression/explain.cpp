#include "engine/expression/explain.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/expression/parse.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "engine/table/dates.hpp"

namespace logsum {
namespace {

std::string written_name(const Graph& graph, const Node& leaf) {
  const std::string& name = graph.columns()[leaf.index];
  return is_plain_name(name) ? name : fmt::format("`{}`", name);
}

Explanation explain_cell(const Binding& binding, const Node& leaf, std::uint32_t row) {
  if (auto unjoined = binding.joined().explain ? binding.joined().explain(binding, leaf, row) : std::nullopt)
    return std::move(*unjoined);
  const std::string& name = binding.graph().columns()[leaf.index];
  const double cell = binding.cells(leaf)[row];
  const std::string text = binding.table_of(leaf).text(cell);
  const std::string holds = fmt::format("column {} holds {}", quote(name), quote(text));
  if (binding.table_of(leaf).marks_missing(text, false) || binding.is_declared_missing(leaf, cell)) {
    const std::string written = written_name(binding.graph(), leaf);
    return {text.empty() ? fmt::format("column {} is empty", quote(name)) : holds + ", a missing value",
            fmt::format("give it a value with if(missing({0}), {1}, {0})", written,
                        leaf.kind == Kind::label ? "'other'" : "0"),
            fmt::format("not missing({})", written)};
  }
  if (leaf.kind == Kind::date) return {holds + ", which is not a date", "write dates as 2024-01-31"};
  if (parse_date(text)) return {holds + ", which is not a number", "compare it with a date in quotes"};
  if (parse_number(text, Decimal::point) || parse_number(text, Decimal::comma)) {
    return {holds + ", whose decimal mark is unclear or differs from the rest of the file",
            R"(set data.decimal to "." or ",", and use one mark throughout)"};
  }
  return {holds + ", which is not a finite number",
          "mend the cell, compare it with 'text', or list it in data.missing"};
}

/// `test` on the only column below `operand`, if that is what fails it in this row.
std::string guard_of(const Binding& binding, NodeId operand, std::uint32_t row, std::string_view test) {
  const Graph& graph = binding.graph();
  std::vector<NodeId> columns = graph.reachable({&operand, 1});
  std::erase_if(columns, [&](NodeId id) { return graph[id].kind != Kind::column; });
  if (columns.size() != 1 || binding.evaluate(columns, row)[0] > 0) return "";
  return fmt::format("{} {}", written_name(graph, graph[columns[0]]), test);
}

Explanation explain_operation(const Binding& binding, const Node& node, std::uint32_t row, double a, double b) {
  const auto guard = [&](std::size_t operand, std::string_view test) {
    return guard_of(binding, node.operands[operand], row, test);
  };
  switch (node.operation) {
    case Operation::log:
      return {fmt::format("log, boxcox or a power's slope is given {:g}, but needs a positive argument", a),
              "write if(x > 0, log(x), 0), if(x > 0, boxcox(x, shape), 0) or if(x > 0, x ^ p, 0)", guard(0, "> 0")};
    case Operation::log_gamma: return {fmt::format("lgamma is given {:g}", a), "keep its argument positive"};
    case Operation::sqrt: return {fmt::format("sqrt is given {:g}", a), "write sqrt(max(x, 0))", guard(0, ">= 0")};
    case Operation::power:
      return {fmt::format("{:g} ^ {:g} has no value", a, b), "write if(x > 0, x ^ p, 0)", guard(0, "> 0")};
    case Operation::divide:
      if (b == 0) return {"there is a division by zero", "write if(x != 0, a / x, 0)", guard(1, "!= 0")};
      [[fallthrough]];
    default: return {"a result is too large for a number", "rescale the column, or start nearer to zero"};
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
      return {"a part without any column, such as log(0), has no value", "check its numbers and the starting values"};
    std::vector<NodeId> used(node.inputs().begin(), node.inputs().end());
    if (node.is(Operation::select)) used = {used[0], used[value(used[0]) == 0 ? 2 : 1]};
    const auto cause = std::ranges::find_if(used, [&](NodeId input) { return !std::isfinite(value(input)); });
    if (cause != used.end()) {
      id = *cause;
      continue;
    }
    Explanation explanation = explain_operation(binding, node, row, value(used[0]), value(used.back()));
    explanation.cause += fmt::format(" ({})", describe_cells(binding, id, row));
    return explanation;
  }
}

std::string describe_cells(const Binding& binding, std::span<const NodeId> roots, std::uint32_t row) {
  const Graph& graph = binding.graph();
  std::set<std::uint32_t> seen;
  std::vector<std::string> cells;
  for (const NodeId id : graph.reachable(roots)) {
    if (!graph[id].reads_cell() || !seen.insert(graph[id].index).second) continue;
    const double cell = binding.cells(graph[id])[row];
    const std::string text = binding.table_of(graph[id]).text(cell);
    cells.push_back(fmt::format("{} = {}", graph.columns()[graph[id].index], std::isnan(cell) ? quote(text) : text));
  }
  return cells.empty() ? "constants alone" : list_of(cells, 6);
}

}  // namespace logsum
