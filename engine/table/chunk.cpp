#include "engine/table/chunk.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/support/text.hpp"
#include "engine/table/records.hpp"
#include "kernels/decimals.hpp"

namespace logsum {
namespace {

/// What is wrong with the record, or nothing. Empty cells past the header's last do no harm.
std::string misfit(const Records& records, std::size_t width) {
  if (records.has_stray_quote())
    return "a quote opens a cell and does not close it. The file is cut off, or the quote is stray";
  const auto cells = records.cells();
  if (cells.size() < width) {
    return fmt::format("the row has {} cells, but the header has {}{}", cells.size(), width,
                       records.has_line_end() ? "" : ". The file seems to be cut off");
  }
  if (std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(width), cells.end(),
                  [](std::string_view cell) { return trim(cell).empty(); })) {
    return {};
  }
  return fmt::format("the row has {} cells, but the header has {}. A cell that holds the separator needs quotes",
                     cells.size(), width);
}

/// Converts the cells of one field.
class Converter {
 public:
  Converter(Layout::Field field, Decimal decimal, Dictionary& labels)
      : field_(field),
        decimal_(decimal),
        options_(fast_float::chars_format::general, decimal == Decimal::comma     ? ','
                                                    : decimal == Decimal::unknown ? no_mark
                                                                                  : '.'),
        labels_(&labels) {}

  /// Up to `kernels::most_decimals` at a time.
  void operator()(std::span<const std::string_view> cells, double* numbers) {
    kernels::read_decimals(cells, field_.is_id ? no_mark : options_.decimal_point, numbers);
    for (std::size_t row = 0; row < cells.size(); ++row) {
      const bool may_lose_zeros = field_.is_id && cells[row].size() > 1 && cells[row][0] <= '0';
      if (std::isnan(numbers[row]) || may_lose_zeros) numbers[row] = convert(cells[row]);
    }
  }

  [[nodiscard]] bool has_labels() const { return has_labels_; }

 private:
  /// No cell that is a number holds it, so only whole numbers take the quick ways.
  static constexpr char no_mark = '\n';

  double convert(std::string_view cell) {
    const bool may_be_number = !cell.empty() && cell[0] <= '9';
    if (may_be_number && (!field_.is_id || is_plain_integer(cell))) {
      double value = 0;
      const auto [end, error] = fast_float::from_chars_advanced(cell.begin(), cell.end(), value, options_);
      if (error == std::errc() && end == cell.end() && std::isfinite(value)) return value;
    }
    return recall(cell);
  }
  /// Most text columns repeat a few words, which this small cache converts once.
  double recall(std::string_view cell) {
    if (cell.empty()) return NAN;
    const auto byte = [&](std::size_t index) { return std::size_t{static_cast<unsigned char>(cell[index])}; };
    auto& [known, value] = recent_[(byte(0) * 5 + byte(cell.size() - 1) * 3 + cell.size()) % recent_.size()];
    if (known != cell) value = interpret(known = cell);
    return value;
  }

  double interpret(std::string_view cell) {
    const std::string_view text = unquote(cell, storage_);
    if (text.empty()) return NAN;
    if (!field_.is_id || is_plain_integer(text)) {
      if (const auto number = parse_number(text, decimal_)) return *number;
    }
    has_labels_ = true;
    return Table::label_cell(labels_->index_of(text));
  }

  Layout::Field field_;
  Decimal decimal_;
  fast_float::parse_options options_;
  Dictionary* labels_;
  bool has_labels_ = false;
  std::array<std::pair<std::string_view, double>, 31> recent_{};
  std::string storage_;
};

}  // namespace

ParsedChunk parse_chunk(std::string_view text, const Layout& layout, kernels::Arena& arena) {
  const std::size_t width = layout.names.size();
  Records records(text, layout.separator, arena);
  ParsedChunk chunk;
  std::vector<Converter> converters;
  converters.reserve(layout.fields.size());
  for (const Layout::Field& field : layout.fields) {
    chunk.columns.push_back(arena.allocate(records.cell_bound() / width + 1));
    converters.emplace_back(field, layout.decimal, chunk.labels);
  }
  constexpr std::size_t batch = kernels::most_decimals;
  constexpr std::size_t stride = batch + 4;  // So that the fields do not compete for the same cache sets.
  auto* waiting = arena.allocate<std::string_view>(converters.size() * stride);
  const auto convert_last = [&](std::size_t rows) {
    for (std::size_t field = 0; field < converters.size(); ++field)
      converters[field]({waiting + field * stride, rows}, chunk.columns[field] + chunk.rows - rows);
  };
  for (std::size_t next_line = SIZE_MAX; records.next();) {
    if (records.cells().size() != width || records.has_stray_quote()) {
      if (std::string problem = misfit(records, width); !problem.empty()) {
        if (chunk.misfits.count++ == 0) chunk.misfits = {1, records.line(), std::move(problem)};
        continue;
      }
    }
    if (records.line() != next_line) chunk.line_jumps.emplace_back(chunk.rows, records.line());
    next_line = records.line() + 1;
    const auto cells = records.cells();
    for (auto* cell = waiting + chunk.rows % batch; const Layout::Field& field : layout.fields)
      *std::exchange(cell, cell + stride) = cells[field.position];
    if (++chunk.rows % batch == 0) convert_last(batch);
  }
  convert_last(chunk.rows % batch);
  chunk.lines = records.lines_done();
  for (const Converter& converter : converters) chunk.has_labels.push_back(converter.has_labels());
  return chunk;
}

}  // namespace logsum
