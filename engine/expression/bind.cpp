#include "engine/expression/bind.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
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

}  // namespace

/// Gives each text a number far beyond any data. Texts that differ only in letter case share one, unless the model
/// itself tells them apart.
class Binding::Vocabulary {
 public:
  explicit Vocabulary(std::set<std::wstring> case_sensitive) : case_sensitive_(std::move(case_sensitive)) {}

  double add_literal(const std::string& text) {
    if (const auto number = exact_number(text)) return *number;
    std::vector<Word>& spellings = words_[fold(text)];
    if (!spellings.empty() && !case_sensitive_.contains(fold(text))) return spellings[0].code;
    return spellings.emplace_back(Word{text, next_code(), true}).code;
  }

  double add_label(const Table::Label& label, const std::string& column, const std::string& source) {
    if (const auto number = exact_number(label.text, label.number)) return *number;
    if (!decode_utf8(label.text)) {
      refuse(
          "{}: column {} holds {}, which is not UTF-8. Name the file's encoding in data.encoding, such as "
          "\"windows-1252\".",
          source, quote(column), quote(label.text));
    }
    std::vector<Word>& spellings = words_[fold(label.text)];
    if (spellings.empty() && spells_missing(label.text)) return NAN;
    if (spellings.empty()) spellings.push_back({label.text, next_code(), false});
    auto word = spellings.size() == 1 ? spellings.begin() : std::ranges::find(spellings, label.text, &Word::text);
    if (word == spellings.end()) {
      refuse("{}: column {} holds {}, which could be the model's {} or its {}. Spell it as one of them.", source,
             quote(column), quote(label.text), quote(spellings[0].text), quote(spellings[1].text));
    }
    word->is_absent = false;
    return word->code;
  }

  [[nodiscard]] std::vector<std::string> absent_literals() const {
    std::vector<std::string> texts;
    for (const auto& entry : words_) {
      for (const Word& word : entry.second) {
        if (word.is_absent) texts.push_back(word.text);
      }
    }
    return texts;
  }

 private:
  struct Word {
    std::string text;
    double code;
    bool is_absent;
  };

  double next_code() { return 0x1p900 * ++count_; }

  std::map<std::wstring, std::vector<Word>> words_;
  std::set<std::wstring> case_sensitive_;
  double count_ = 0;
};

Binding::Binding(const Graph& graph, std::span<const NodeId> roots, std::span<const NodeId> ids, const Table& table,
                 const MissingCodes& missing)
    : graph_(graph), table_(table), columns_(graph.columns().size()) {
  const std::vector<NodeId> nodes = graph.reachable(roots);
  Vocabulary vocabulary(case_sensitive_texts(graph, nodes, ids));
  for (const std::string& text : graph.texts()) text_codes_.push_back(vocabulary.add_literal(text));
  std::multimap<const Table::Column*, std::string> codes;
  for (const auto& [name, texts] : missing) {
    for (const std::string& text : texts) codes.emplace(table.find(name), text);
  }
  const auto attach = [&](const Node& leaf) -> Column& {
    Column& column = columns_[leaf.index];
    if (column.cells != nullptr) return column;
    const Table::Column* source = table.find(graph.columns()[leaf.index]);
    column.cells = source->cells;
    column.has_labels = source->has_labels;
    for (auto [code, end] = codes.equal_range(source); code != end; ++code) {
      column.missing_texts.push_back(fold(code->second));
      if (const auto number = parse_number(code->second, Decimal::likely_point))
        column.missing_numbers.push_back(*number);
    }
    return column;
  };
  for (const NodeId id : ids) {
    if (graph[id].reads_cell()) attach(graph[id]);
  }
  std::set<std::string> used_texts;
  for (const NodeId id : nodes) {
    if (graph[id].kind == Kind::text) used_texts.insert(graph.texts()[graph[id].index]);
    if (!graph[id].reads_cell()) continue;
    Column& column = attach(graph[id]);
    if (graph[id].kind == Kind::label && column.has_labels)
      encode_labels(column, graph.columns()[graph[id].index], vocabulary);
  }
  for (const std::string& text : vocabulary.absent_literals()) {
    if (used_texts.contains(text))
      notes_.push_back(fmt::format("No cell of the data matches the text {}.", quote(text)));
  }
}

void Binding::encode_labels(Column& column, const std::string& name, Vocabulary& vocabulary) const {
  const std::vector<Table::Label>& labels = table_.labels();
  std::vector<std::atomic<bool>> occurs(labels.size());
  kernels::for_each_index(table_.rows(), [&](std::size_t row) {
    const auto index = table_.label_index(column.cells[row]);
    if (index && !occurs[*index].load(std::memory_order_relaxed)) occurs[*index] = true;
  });
  column.label_codes.assign(labels.size(), NAN);
  for (std::size_t index = 0; index < labels.size(); ++index) {
    if (!occurs[index] || std::ranges::count(column.missing_texts, fold(labels[index].text)) > 0) continue;
    column.label_codes[index] = vocabulary.add_label(labels[index], name, table_.source());
  }
}

double Binding::code(NodeId literal) const {
  return graph_[literal].kind == Kind::text ? text_codes_[graph_[literal].index] : graph_[literal].value;
}

bool Binding::is_declared_missing(const Node& leaf, double cell) const {
  const Column& column = columns_[leaf.index];
  return std::ranges::count(column.missing_numbers, cell) +
             std::ranges::count(column.missing_texts, fold(table_.text(cell))) >
         0;
}

Operand Binding::load(const Node& leaf, Rows rows, bool are_consecutive, kernels::Arena& arena) const {
  if (leaf.kind == Kind::text) return uniform(text_codes_[leaf.index], arena);
  const Column& column = columns_[leaf.index];
  if (are_consecutive && column.missing_numbers.empty() && kernels::are_finite(column.cells + rows[0], rows.size()))
    return {.values = column.cells + rows[0], .is_borrowed = true};
  const std::span<double> values(arena.allocate(rows.size()), rows.size());
  if (column.has_labels) {
    const std::span<const Table::Label> labels = table_.labels();
    std::ranges::transform(rows.listed(arena), values.begin(),
                           [&, as_text = leaf.kind == Kind::label](std::uint32_t row) {
                             const double cell = column.cells[row];
                             const auto index = Table::index_below(labels.size(), cell);
                             return !index ? cell : as_text ? column.label_codes[*index] : labels[*index].number;
                           });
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
  const Program program(graph_, {&root, 1});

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
  for (const Operand& result : run(Program(graph_, roots), Rows(&row, 1).padded(arena), arena))
    values.push_back(result.values[0]);
  return values;
}

}  // namespace logsum
