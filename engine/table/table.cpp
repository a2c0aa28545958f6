#include "engine/table/table.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "kernels/parallel.hpp"

namespace logsum {

Table::Table(std::size_t rows, std::string source) : rows_(rows), source_(std::move(source)) {
  if (rows > max_rows) refuse("{} has more than the limit of {} rows.", source_, grouped(max_rows));
}

Table::Table(Axes axes, std::string source) : Table(axes.origins.size() * axes.destinations.size(), std::move(source)) {
  axes_ = std::make_shared<Axes>(std::move(axes));
}

void Table::attach(const std::string& name, Table table) {
  seconds_ += table.seconds();
  std::erase_if(attached_, [&](const auto& entry) { return entry.first == name; });
  attached_.emplace_back(name, std::make_shared<Table>(std::move(table)));
}

const Table* Table::attached(std::string_view name) const {
  const auto found = std::ranges::find_if(attached_, [&](const auto& entry) { return entry.first == name; });
  return found == attached_.end() ? nullptr : found->second.get();
}

void Table::gather(const std::string& name, Location from, std::span<const std::uint32_t> rows) {
  std::vector<double> labels;
  for (const Label& label : from.column->has_labels ? std::span(from.table->labels_) : std::span<const Label>()) {
    const bool would_pass_for_text = !is_from_file() && from.table->marks_missing(label.text, true);
    labels.push_back(would_pass_for_text ? NAN : label_cell(labels_.size()));
    labels_.push_back(label);
  }
  add(name, kernels::tabulate(rows.size(), [&](std::size_t at) -> double {
        const double cell = rows[at] == no_row ? NAN : from.column->cells[rows[at]];
        const auto label = index_below(labels.size(), cell);
        return label ? labels[*label] : cell;
      }));
  columns_.back().has_labels = from.column->has_labels;
}

void Table::alias(std::string name, Column column) {
  column.name = name;
  names_.push_back(std::move(name));
  columns_.push_back(std::move(column));
}

void Table::borrow(std::string name, std::span<const double> numbers) {
  if (numbers.size() != rows_) {
    refuse("Column {} has {} rows, but {} has {}.", quote(name), grouped(numbers.size()), source_, grouped(rows_));
  }
  names_.push_back(name);
  columns_.push_back({std::move(name), numbers.data()});
}

std::vector<double> Table::cells_for(std::span<const std::string> texts) {
  std::vector<double> cells;
  for (const std::string& text : texts) {
    cells.push_back(label_cell(labels_.size()));
    labels_.push_back({std::string(trim(text)), parse_number(trim(text), Decimal::likely_point).value_or(NAN)});
  }
  return cells;
}

void Table::add(const std::string& name, std::span<const std::int64_t> codes, std::span<const std::string> texts) {
  const std::vector<double> labels = cells_for(texts);
  std::vector<double> cells(codes.size());
  std::ranges::transform(codes, cells.begin(), [&](std::int64_t code) {
    if (code >= std::ssize(texts))
      refuse("Column {} has code {}, but only {} labels.", quote(name), code, texts.size());
    return code < 0 ? NAN : labels[code];
  });
  add(name, std::move(cells));
  columns_.back().has_labels = true;
}

void Table::replace(const std::string& name, std::span<const std::int64_t> codes, std::span<const std::string> texts) {
  add(name, codes, texts);
  replace_with_last();
}

void Table::replace_with_last() {
  Column& last = columns_.back();
  last.has_labels |=
      std::any_of(last.cells, last.cells + rows_, [&](double cell) { return label_index(cell).has_value(); });
  const auto first = std::ranges::find(columns_, last.name, &Column::name);
  if (first == columns_.end() - 1) return;
  *first = columns_.back();
  columns_.pop_back();
  names_.pop_back();
}

const Table::Column* Table::find(std::string_view name) const {
  const auto position = match_column(name, names_, source_);
  if (!position) return nullptr;
  const auto column = std::ranges::find(columns_, names_[*position], &Column::name);
  return column == columns_.end() ? nullptr : &*column;
}

const Table::Column& Table::require(std::string_view name) const {
  const Column* column = find(name);
  if (column == nullptr) refuse("{} is not a column of {}.{}", quote(name), source_, suggestion(name, names_));
  return *column;
}

Table::Location Table::locate(std::string_view name) const {
  const auto joined = attached_.empty() ? std::nullopt : JoinedName::of(name);
  const Table* other = joined ? attached(joined->table) : nullptr;
  return joined && other != nullptr ? Location{other, other->find(joined->column)} : Location{this, find(name)};
}

Table Table::select(std::span<const std::uint32_t> rows, std::span<const Column* const> columns) const {
  Table selection(rows.size(), source_);
  selection.attached_ = attached_;
  for (const Column* column : columns) {
    selection.add(column->name,
                  kernels::tabulate(rows.size(), [&](std::size_t index) { return column->cells[rows[index]]; }));
    selection.columns_.back().has_labels = column->has_labels;
    if (column->has_labels && selection.labels_.empty()) selection.labels_ = labels_;
  }
  return selection;
}

bool Table::marks_missing(std::string_view label, bool is_only_text) const {
  if (label.empty()) return true;
  return is_from_file() && spells_missing(label) && !(is_only_text && fold(label) == L"none");
}

std::string Table::text(double cell) const {
  if (const auto index = label_index(cell)) return labels_[*index].text;
  return std::isnan(cell) ? "" : fmt::format("{}", cell);
}

std::size_t Table::line(std::size_t row) const {
  const auto after = std::ranges::upper_bound(lines_, row, {}, &LineRun::row);
  return after == lines_.begin() ? row + 1 : (after - 1)->line + row - (after - 1)->row;
}

std::string Table::place(std::size_t row) const {
  return fmt::format("{}, {} {}", source_, is_from_file() ? "line" : "row", line(row));
}

std::optional<JoinedName> JoinedName::of(std::string_view name) {
  const std::size_t end = name.find_first_of(".[");
  if (end == std::string_view::npos) return std::nullopt;
  const std::size_t closing = name[end] == '.' ? end - 1 : name.find("].", end);
  if (closing == std::string_view::npos) return std::nullopt;
  return JoinedName{name.substr(0, end), name.substr(0, closing + 1), name.substr(closing + 2)};
}

bool is_same_column(std::string_view a, std::string_view b) {
  const auto first = JoinedName::of(a);
  const auto second = JoinedName::of(b);
  if (!first || !second) return fold(a) == fold(b);
  return fold(first->table) == fold(second->table) && fold(first->column) == fold(second->column);
}

std::optional<std::size_t> match_column(std::string_view name, std::span<const std::string> names,
                                        std::string_view source) {
  std::vector<std::size_t> found;
  const auto collect = [&](const auto& matches) {
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (matches(names[position])) found.push_back(position);
    }
  };
  collect([&](const std::string& other) { return other == name; });
  if (found.empty()) collect([folded = fold(name)](const std::string& other) { return fold(other) == folded; });
  if (found.size() > 1) {
    refuse("{}: the column name {} is repeated, as columns {} ({}) and {} ({}). Rename one of them.", source,
           quote(name), found[0] + 1, quote(names[found[0]]), found[1] + 1, quote(names[found[1]]));
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

}  // namespace logsum
