// Reading a graph's columns and texts from a table.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "engine/expression/program.hpp"
#include "engine/expression/rows.hpp"
#include "engine/expression/vocabulary.hpp"
#include "engine/table/table.hpp"

namespace logsum {

/// A survey's own codes for a missing value, by column. Those under the empty name apply to every column.
using MissingCodes = std::map<std::string, std::vector<std::string>>;

class Binding;
struct Explanation;

/// The columns that come from other tables than the data.
struct Joined {
  /// By column of the graph: the table that has it, if it has other rows than the data, as the zones do. The rows that
  /// such a column is read in are that table's.
  std::vector<const Table*> homes;
  /// Why a column is empty in a row, if that is for want of a row in its own table.
  std::function<std::optional<Explanation>(const Binding&, const Node& leaf, std::uint32_t row)> explain;
};

class Binding {
 public:
  /// Binds the leaves below `roots`, and `ids`: columns that only `cells` will read, and texts that must stay distinct.
  /// The table must have them all.
  Binding(const Graph& graph, std::span<const NodeId> roots, std::span<const NodeId> ids, const Table& table,
          const MissingCodes& missing, Joined joined = {});

  [[nodiscard]] const Graph& graph() const { return *graph_; }
  /// The same binding for a copy of the graph, which may then grow.
  [[nodiscard]] Binding on(const Graph& copy) const;
  /// The same binding with a single row, which stands for `row_of(table)` in each table.
  [[nodiscard]] Binding at(const std::function<std::uint32_t(const Table&)>& row_of) const;

  /// Gives a new leaf of the graph a cell for each of the data's rows.
  void provide(const Node& leaf, kernels::Buffer<double> cells);

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const Table& table_of(const Node& leaf) const { return *columns_[leaf.index].table; }
  [[nodiscard]] const Joined& joined() const { return joined_; }

  /// One leaf in padded rows.
  [[nodiscard]] Operand load(const Node& leaf, Rows rows, bool are_consecutive, kernels::Arena& arena) const;

  /// Runs a program of data alone on padded rows.
  std::span<const Operand> run(const Program& program, Rows rows, kernels::Arena& arena) const;

  /// Hands `visit` an expression of data alone in any number of rows, in parallel, a stretch at a time. `first` is the
  /// stretch's position among `rows`, a multiple of 512.
  using Visit = std::function<void(std::size_t first, std::span<const double> values)>;
  void scan(NodeId root, Rows rows, const Visit& visit) const;
  /// The same, into an array.
  [[nodiscard]] kernels::Buffer<double> evaluate(NodeId root, Rows rows) const;
  /// Several in one row.
  [[nodiscard]] std::vector<double> evaluate(std::span<const NodeId> roots, std::uint32_t row) const;

  /// The number that stands for a constant or a text in an equality test.
  [[nodiscard]] double code(NodeId literal) const;
  /// The text that a value stands for, or its shortest form if it is a number.
  [[nodiscard]] std::string text(double value) const { return vocabulary_.text(value); }
  /// The table's labels that some rows of a label node hold, without those that are missing values or numbers.
  [[nodiscard]] std::vector<std::string> labels(const Node& leaf, Rows rows) const;

  /// The cells that a column or label node reads.
  [[nodiscard]] const double* cells(const Node& leaf) const { return columns_[leaf.index].cells; }
  /// A column of ids that is only told apart has none.
  [[nodiscard]] bool has_label_codes(const Node& leaf) const { return !columns_[leaf.index].label_codes.empty(); }
  [[nodiscard]] bool has_missing_codes(const Node& leaf) const { return !columns_[leaf.index].missing_texts.empty(); }
  [[nodiscard]] bool is_declared_missing(const Node& leaf, double cell) const;

  /// One for each of the model's texts that no cell matches.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  struct Column {
    const Table* table = nullptr;
    const double* cells = nullptr;
    bool has_labels = false;
    std::vector<std::wstring> missing_texts;
    std::vector<double> missing_numbers;
    std::vector<double> label_codes;  ///< By label of the table, if the column is compared as text.
    std::vector<double> dates;        ///< Likewise, if it is put in order.
  };

  Column& attach(const Node& leaf, const MissingCodes& missing);
  /// The positions of the labels that occur in the rows, and are not declared missing.
  [[nodiscard]] std::vector<std::size_t> occurring(const Column& column, Rows rows) const;
  void encode_labels(Column& column, const std::string& name, bool is_only_text);
  void encode_dates(Column& column) const;
  void load_labelled(const Node& leaf, std::span<const std::uint32_t> rows, std::span<double> values) const;

  const Graph* graph_;
  const Table& table_;
  Joined joined_;
  std::vector<Column> columns_;
  std::vector<std::shared_ptr<kernels::Buffer<double>>> provided_;
  Vocabulary vocabulary_;
  std::vector<double> text_codes_;
  std::vector<std::string> notes_;
};

}  // namespace logsum
