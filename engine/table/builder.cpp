#include "engine/table/builder.hpp"

#include <cmath>
#include <mutex>

#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {

TableBuilder::TableBuilder(const Layout& layout, std::string source)
    : layout_(layout), table_(0, std::move(source)), lines_(layout.header_lines) {
  table_.names_ = layout.names;
  for (const Layout::Field& field : layout.fields) table_.columns_.push_back({layout.names[field.position]});
}

TableBuilder::Place TableBuilder::reserve(const ParsedChunk& chunk, double progress) {
  Place place{table_.rows_, {}};
  const std::size_t rows = table_.rows_ + chunk.rows;
  if (rows > max_rows) refuse("{} has more than the limit of {} rows.", table_.source(), grouped(max_rows));
  if (rows > capacity_) {
    // Room that stays untouched costs no memory, so a generous guess is cheap.
    const double growth = progress > 0 ? std::min(1.15 / progress, 1e6) : 4;
    grow(std::max(static_cast<std::size_t>(growth * static_cast<double>(rows)), 2 * capacity_));
  }
  for (const auto& [row, line] : chunk.line_jumps) table_.lines_.push_back({table_.rows_ + row, lines_ + line + 1});
  for (const std::string& text : chunk.labels.texts())
    place.labels.push_back(Table::label_cell(labels_.index_of(text)));
  for (std::size_t field = 0; field < chunk.columns.size(); ++field) {
    if (chunk.has_labels[field]) table_.columns_[field].has_labels = true;
  }
  if (misfits_.count == 0) misfits_ = {0, lines_ + chunk.misfits.line + 1, chunk.misfits.problem};
  misfits_.count += chunk.misfits.count;
  table_.rows_ = rows;
  lines_ += chunk.lines;
  return place;
}

void TableBuilder::grow(std::size_t capacity) {
  // An odd number of cache lines apart, the columns do not compete for the same cache sets.
  capacity = kernels::round_up(capacity) | kernels::line_lanes;
  kernels::Buffer<double> cells(capacity * layout_.fields.size());
  const std::unique_lock lock(growing_);
  for (std::size_t field = 0; field < layout_.fields.size(); ++field) {
    std::copy_n(cells_.data() + field * capacity_, table_.rows_, cells.data() + field * capacity);
  }
  cells_ = std::move(cells);
  capacity_ = capacity;
}

void TableBuilder::fill(const ParsedChunk& chunk, const Place& place) {
  const std::shared_lock lock(growing_);
  for (std::size_t field = 0; field < chunk.columns.size(); ++field) {
    const std::span<const double> cells(chunk.columns[field], chunk.rows);
    double* target = cells_.data() + field * capacity_ + place.first_row;
    if (!chunk.has_labels[field]) {
      std::ranges::copy(cells, target);
      continue;
    }
    std::ranges::transform(cells, target, [&](double cell) {
      const auto index = Table::index_below(place.labels.size(), cell);
      return index ? place.labels[*index] : cell;
    });
  }
}

Table TableBuilder::finish(double seconds) {
  if (misfits_.count > 0)
    refuse("{}, line {}: {}{}.", table_.source(), misfits_.line, misfits_.problem, such(misfits_.count));
  for (std::size_t field = 0; field < layout_.fields.size(); ++field) {
    table_.columns_[field].cells = cells_.data() + field * capacity_;
  }
  table_.labels_.resize(labels_.texts().size());
  kernels::for_each_index(table_.labels_.size(), [&](std::size_t index) {
    const std::string& text = labels_.texts()[index];
    table_.labels_[index] = {text, parse_number(text, layout_.decimal).value_or(NAN)};
  });
  table_.storage_.push_back(std::make_shared<kernels::Buffer<double>>(std::move(cells_)));
  table_.seconds_ = seconds;
  return std::move(table_);
}

}  // namespace logsum
