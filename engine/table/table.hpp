// Named columns, read from a file or borrowed from a caller.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace logsum {

/// Every cell is a double: a number, NaN for an empty cell, or a NaN that holds the index of one of the table's labels.
class Table {
 public:
  struct Column {
    std::string name;
    const double* cells = nullptr;
    bool has_labels = false;
  };

  struct Label {
    std::string text;
    double number;  ///< What the text reads as, or NaN. An id such as 007 is kept as text but still has a value.
  };

  /// The keys of a table of matrices, whose columns each hold one origin's cells and then the next's.
  struct Axes {
    std::vector<double> origins;
    std::vector<double> destinations;
  };

  /// A column, and the table that holds it.
  struct Location {
    const Table* table = nullptr;
    const Column* column = nullptr;  ///< Null if there is none.
  };

  static constexpr std::uint32_t no_row = UINT32_MAX;

  /// `source` names the data in messages.
  explicit Table(std::size_t rows, std::string source = "the data");

  /// A table of matrices. Its keys are called `origin` and `destination`.
  explicit Table(Axes axes, std::string source = "the matrices");

  /// Gives the table that a model's `[tables.NAME]` joins to this one.
  void attach(const std::string& name, Table table);

  /// Uses the caller's numbers, which must outlive the table. NaN is a missing value.
  void borrow(std::string name, std::span<const double> numbers);
  /// Takes over an array of numbers, such as a `std::vector<double>`.
  template <class Numbers>
  void add(const std::string& name, Numbers numbers) {
    const auto owned = std::make_shared<const Numbers>(std::move(numbers));
    borrow(name, *owned);
    storage_.push_back(owned);
  }
  /// Adds a column of categories: indices into `texts`, which are distinct, negative where the value is missing.
  void add(const std::string& name, std::span<const std::int64_t> codes, std::span<const std::string> texts);
  /// The same, in place of the column of that name if there is one.
  void replace(const std::string& name, std::span<const std::int64_t> codes, std::span<const std::string> texts);
  /// Puts cells in place of the column of that name, or else adds them. They may be from `cells_for`.
  template <class Cells>
  void replace(const std::string& name, Cells cells) {
    add(name, std::move(cells));
    replace_with_last();
  }
  /// Adds some rows of another table's column, with an empty cell for `no_row`.
  void gather(const std::string& name, Location from, std::span<const std::uint32_t> rows);

  /// Gives one of its columns a further name.
  void alias(std::string name, Column column);

  /// The cells that stand for some texts in this table.
  std::vector<double> cells_for(std::span<const std::string> texts);
  /// Records a column that the source has but the model does not use, for messages.
  void mention(std::string name) { names_.push_back(std::move(name)); }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] const std::string& source() const { return source_; }
  /// Of all of the source's columns, held or not.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }
  [[nodiscard]] bool is_from_file() const { return !lines_.empty(); }
  /// Null unless it is a table of matrices.
  [[nodiscard]] const Axes* axes() const { return axes_.get(); }
  /// Null if there is none of that name.
  [[nodiscard]] const Table* attached(std::string_view name) const;
  /// The time that reading took, with the attached tables'.
  [[nodiscard]] double seconds() const { return seconds_; }
  void add_seconds(double seconds) { seconds_ += seconds; }

  /// The column of that name, or else the one that differs only in letter case or surrounding spaces, or else null.
  [[nodiscard]] const Column* find(std::string_view name) const;

  /// The same, but it throws `InputError` in place of null.
  const Column& require(std::string_view name) const;  // NOLINT(modernize-use-nodiscard)

  /// Like `find`, but a name such as "zones.jobs" is looked for in the attached table.
  [[nodiscard]] Location locate(std::string_view name) const;

  /// A copy of some rows of some of the columns, with the same attached tables.
  [[nodiscard]] Table select(std::span<const std::uint32_t> rows, std::span<const Column* const> columns) const;

  [[nodiscard]] static double label_cell(std::size_t index) { return std::bit_cast<double>(label_tag | index); }
  [[nodiscard]] std::optional<std::size_t> label_index(double cell) const { return index_below(labels_.size(), cell); }
  [[nodiscard]] static std::optional<std::size_t> index_below(std::size_t labels, double cell) {
    const std::uint64_t index = std::bit_cast<std::uint64_t>(cell) ^ label_tag;
    return index < labels ? std::optional<std::size_t>(index) : std::nullopt;
  }

  /// Whether a label stands for a missing value, as NA does in a file. In data from memory none does. In a column that
  /// is only ever text, neither does None.
  [[nodiscard]] bool marks_missing(std::string_view label, bool is_only_text) const;
  /// The cell as the user would write it.
  [[nodiscard]] std::string text(double cell) const;
  /// The line of the file that a row starts on or, for data from memory, its position counting from 1.
  [[nodiscard]] std::size_t line(std::size_t row) const;
  /// Such as "trips.csv, line 12".
  [[nodiscard]] std::string place(std::size_t row) const;

 private:
  friend class TableBuilder;
  static constexpr std::uint64_t label_tag = 0x7FFC'0000'0000'0000;

  void replace_with_last();

  /// From this row on, each row is on the next line.
  struct LineRun {
    std::size_t row;
    std::size_t line;
  };

  std::size_t rows_;
  std::string source_;
  std::vector<std::string> names_;
  std::vector<Column> columns_;
  std::vector<Label> labels_;
  std::vector<LineRun> lines_;
  std::vector<std::shared_ptr<const void>> storage_;
  std::shared_ptr<const Axes> axes_;
  std::vector<std::pair<std::string, std::shared_ptr<const Table>>> attached_;
  double seconds_ = 0;
};

/// The parts of a name such as "skims.time" or, where one table is joined in several ways, "skims[car].time".
struct JoinedName {
  std::string_view table;
  std::string_view join;  ///< The table with anything in brackets.
  std::string_view column;

  /// Nothing if the name has no dot.
  static std::optional<JoinedName> of(std::string_view name);
};

/// Whether two names are one column's, whatever their letter case and the way that its table is joined.
bool is_same_column(std::string_view a, std::string_view b);

/// The position in `names` that `name` refers to, by the rule of `Table::find`. Refuses a name that fits several.
std::optional<std::size_t> match_column(std::string_view name, std::span<const std::string> names,
                                        std::string_view source);

}  // namespace logsum
