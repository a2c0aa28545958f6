#include "engine/expression/bind.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "engine/table/dates.hpp"
#include "kernels/packing.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

/// Texts whose letter case matters, folded: those that one column is compared with, or ids are, in two spellings.
std::set<std::wstring> case_sensitive_texts(const Graph& graph, std::span<const NodeId> nodes,
                                            std::span<const NodeId> ids) {
  std::map<std::pair<NodeId, std::wstring>, NodeId> seen;
  std::set<std::wstring> sensitive;
  const auto see = [&](NodeId subject, NodeId text) {
    if (graph[text].kind != Kind::text) return;
    const auto entry = seen.emplace(std::pair(subject, fold(graph.texts()[graph[text].index])), text).first;
    if (entry->second != text) sensitive.insert(entry->first.second);
  };
  for (const NodeId id : ids) see(Graph::zero, id);
  for (const NodeId id : nodes) {
    if (!graph[id].is(Operation::equal) && !graph[id].is(Operation::not_equal)) continue;
    see(graph[id].operands[0], graph[id].operands[1]);
    see(graph[id].operands[1], graph[id].operands[0]);
  }
  return sensitive;
}

/// The columns that are compared as text, and never used as numbers.
std::set<std::uint32_t> text_columns(const Graph& graph, std::span<const NodeId> nodes, std::span<const NodeId> roots) {
  std::set<std::uint32_t> columns;
  const auto see = [&](NodeId id) {
    if (graph[id].kind == Kind::label) columns.insert(graph[id].index);
  };
  std::ranges::for_each(roots, see);
  for (const NodeId id : nodes) {
    if (!graph[id].is(Operation::is_missing)) std::ranges::for_each(graph[id].inputs(), see);
  }
  for (const NodeId id : nodes) {
    if (graph[id].reads_cell() && graph[id].kind != Kind::label) columns.erase(graph[id].index);
  }
  return columns;
}

}  // namespace

Binding::Binding(const Graph& graph, std::span<const NodeId> roots, std::span<const NodeId> ids, const Table& table,
                 const MissingCodes& missing, Joined joined)
    : graph_(&graph), table_(table), joined_(std::move(joined)), columns_(graph.columns().size()) {
  const std::vector<NodeId> nodes = graph.reachable(roots);
  vocabulary_ = Vocabulary(case_sensitive_texts(graph, nodes, ids));
  for (const std::string& text : graph.texts()) text_codes_.push_back(vocabulary_.add_literal(text));
  for (const NodeId id : ids) {
    if (graph[id].reads_cell()) attach(graph[id], missing);
  }
  const std::set<std::uint32_t> only_text = text_columns(graph, nodes, roots);
  std::set<std::string> used_texts;
  for (const NodeId id : nodes) {
    const Node& node = graph[id];
    if (node.kind == Kind::text) used_texts.insert(graph.texts()[node.index]);
    if (!node.reads_cell()) continue;
    Column& column = attach(node, missing);
    if (node.kind == Kind::label) encode_labels(column, graph.columns()[node.index], only_text.contains(node.index));
    if (node.kind == Kind::date || node.kind == Kind::ordinal) encode_dates(column);
  }
  for (const std::string& text : vocabulary_.absent_literals()) {
    if (used_texts.contains(text) && !graph.band_floor(text))
      notes_.push_back(fmt::format("No cell of the data matches the text {}.", quote(text)));
  }
}

Binding Binding::on(const Graph& copy) const {
  Binding binding = *this;
  binding.graph_ = &copy;
  return binding;
}

void Binding::provide(const Node& leaf, kernels::Buffer<double> cells) {
  columns_.resize(graph().columns().size());
  columns_[leaf.index] = {&table_, cells.data()};
  provided_.push_back(std::make_shared<kernels::Buffer<double>>(std::move(cells)));
}

Binding Binding::at(const std::function<std::uint32_t(const Table&)>& row_of) const {
  static constexpr double empty = NAN;
  Binding binding = *this;
  for (Column& column : binding.columns_) {
    if (column.cells == nullptr) continue;
    const std::uint32_t row = row_of(*column.table);
    column.cells = row == Table::no_row ? &empty : column.cells + row;
  }
  return binding;
}

Binding::Column& Binding::attach(const Node& leaf, const MissingCodes& missing) {
  Column& column = columns_[leaf.index];
  if (column.cells != nullptr) return column;
  const std::string& own_name = graph().columns()[leaf.index];
  const Table* home = leaf.index < joined_.homes.size() ? joined_.homes[leaf.index] : nullptr;
  column.table = home != nullptr ? home : &table_;
  const Table::Column* source = column.table->find(own_name);
  column.cells = source->cells;
  column.has_labels = source->has_labels;
  for (const auto& [name, codes] : missing) {
    if (!name.empty() && !is_same_column(name, own_name) && table_.find(name) != source) continue;
    for (const std::string& code : codes) {
      column.missing_texts.push_back(fold(code));
      if (const auto number = parse_number(code, Decimal::likely_point)) column.missing_numbers.push_back(*number);
    }
  }
  return column;
}

std::vector<std::size_t> Binding::occurring(const Column& column, Rows rows) const {
  if (!column.has_labels) return {};
  const std::vector<Table::Label>& labels = column.table->labels();
  std::vector<std::atomic<bool>> occurs(labels.size());
  kernels::for_each_chunk(rows.size(), kernels::light_grain, [&](std::size_t position, std::size_t end) {
    // These copies stay in registers, which the atomic store would otherwise empty.
    const double* cells = column.cells;
    const std::span<std::atomic<bool>> seen = occurs;
    for (const Rows own = rows; position < end; ++position) {
      const auto index = Table::index_below(seen.size(), cells[own[position]]);
      if (index && !seen[*index].load(std::memory_order_relaxed)) seen[*index] = true;
    }
  });
  std::vector<std::size_t> found;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    if (occurs[index] && std::ranges::count(column.missing_texts, fold(labels[index].text)) == 0)
      found.push_back(index);
  }
  return found;
}

void Binding::encode_labels(Column& column, const std::string& name, bool is_only_text) {
  if (column.has_labels) column.label_codes.assign(column.table->labels().size(), NAN);
  for (const std::size_t index : occurring(column, Rows::range(0, column.table->rows()))) {
    const Table::Label& label = column.table->labels()[index];
    const bool may_be_missing = column.table->marks_missing(label.text, is_only_text);
    column.label_codes[index] = vocabulary_.add_label(label, may_be_missing, name, column.table->source());
  }
}

void Binding::encode_dates(Column& column) const {
  if (column.has_labels) column.dates.assign(column.table->labels().size(), NAN);
  for (const std::size_t index : occurring(column, Rows::range(0, column.table->rows())))
    column.dates[index] = parse_date(column.table->labels()[index].text).value_or(NAN);
}

std::vector<std::string> Binding::labels(const Node& leaf, Rows rows) const {
  const Column& column = columns_[leaf.index];
  const auto is_text = [&](std::size_t index) {
    return !std::isnan(column.label_codes[index]) && std::isnan(column.table->labels()[index].number);
  };
  const auto texts_in = [&](Rows some) {
    std::vector<std::string> texts;
    for (const std::size_t index : occurring(column, some)) {
      if (is_text(index)) texts.push_back(column.table->labels()[index].text);
    }
    return texts;
  };
  // The first rows mostly have all that the column has.
  std::size_t in_column = 0;
  for (std::size_t index = 0; index < column.label_codes.size(); ++index) in_column += is_text(index) ? 1 : 0;
  std::vector<std::string> first = texts_in(rows.subspan(0, std::min<std::size_t>(rows.size(), 2048)));
  return first.size() == in_column ? first : texts_in(rows);
}

double Binding::code(NodeId literal) const {
  return graph()[literal].kind == Kind::text ? text_codes_[graph()[literal].index] : graph()[literal].value;
}

bool Binding::is_declared_missing(const Node& leaf, double cell) const {
  const Column& column = columns_[leaf.index];
  return std::ranges::count(column.missing_numbers, cell) +
             std::ranges::count(column.missing_texts, fold(column.table->text(cell))) >
         0;
}

void Binding::load_labelled(const Node& leaf, std::span<const std::uint32_t> rows, std::span<double> values) const {
  const Column& column = columns_[leaf.index];
  const std::span<const Table::Label> labels = column.table->labels();
  const auto convert = [&](const auto& of_label) {
    std::ranges::transform(rows, values.begin(), [&](std::uint32_t row) {
      const double cell = column.cells[row];
      const auto index = Table::index_below(labels.size(), cell);
      return index ? of_label(*index) : leaf.kind == Kind::date ? NAN : cell;
    });
  };
  const auto number_or_date = [&](std::size_t index) { return std::fmin(labels[index].number, column.dates[index]); };
  switch (leaf.kind) {
    case Kind::label: return convert([&](std::size_t index) { return column.label_codes[index]; });
    case Kind::date: return convert([&](std::size_t index) { return column.dates[index]; });
    case Kind::ordinal: return convert(number_or_date);
    default: return convert([&](std::size_t index) { return labels[index].number; });
  }
}

Operand Binding::load(const Node& leaf, Rows rows, bool are_consecutive, kernels::Arena& arena) const {
  if (leaf.kind == Kind::text) return uniform(text_codes_[leaf.index], arena);
  const Column& column = columns_[leaf.index];
  if (leaf.kind == Kind::date && !column.has_labels) return {arena.filled<double>(rows.size(), NAN), false};
  const bool is_plain = are_consecutive && column.missing_numbers.empty() && leaf.kind != Kind::date;
  if (is_plain && kernels::are_finite(column.cells + rows[0], rows.size()))
    return {.values = column.cells + rows[0], .is_borrowed = true};
  const std::span<double> values(arena.allocate(rows.size()), rows.size());
  if (column.has_labels) {
    load_labelled(leaf, rows.listed(arena), values);
  } else {
    kernels::gather_finite(column.cells, rows.listed(arena), values.data());
  }
  for (const double code : column.missing_numbers) std::ranges::replace(values, code, NAN);
  return {values.data(), false};
}

std::span<const Operand> Binding::run(const Program& program, Rows rows, kernels::Arena& arena) const {
  const bool are_consecutive = rows.is_range() || kernels::are_consecutive(rows.listed(arena));
  return program.run(rows.size(), arena,
                     [&](const Program::Input& input) { return load(input.node, rows, are_consecutive, arena); });
}

void Binding::scan(NodeId root, Rows rows, const Visit& visit) const {
  constexpr std::size_t block_rows = 512;
  const Program program(graph(), {&root, 1});

  tbb::enumerable_thread_specific<kernels::Arena> arenas;
  kernels::for_each_chunk(rows.size(), kernels::light_grain, [&](std::size_t begin, std::size_t end) {
    kernels::Arena& arena = arenas.local();
    for (; begin < end; begin += block_rows) {
      const std::size_t count = std::min(block_rows, end - begin);
      arena.clear();
      const Operand result = run(program, rows.subspan(begin, count).padded(arena), arena)[0];
      visit(begin, {expand(result, count, arena), count});
    }
  });
}

kernels::Buffer<double> Binding::evaluate(NodeId root, Rows rows) const {
  kernels::Buffer<double> values(rows.size());
  scan(root, rows,
       [&](std::size_t first, std::span<const double> stretch) { std::ranges::copy(stretch, &values[first]); });
  return values;
}

std::vector<double> Binding::evaluate(std::span<const NodeId> roots, std::uint32_t row) const {
  kernels::Arena arena;
  std::vector<double> values;
  for (const Operand& result : run(Program(graph(), roots), Rows(&row, 1).padded(arena), arena))
    values.push_back(result.values[0]);
  return values;
}

}  // namespace logsum
