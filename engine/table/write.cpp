#include "engine/table/write.hpp"

#include <fmt/compile.h>
#include <fmt/ranges.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <utility>

#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"
#include "engine/table/cells.hpp"
#include "kernels/parallel.hpp"

namespace logsum {

namespace fs = std::filesystem;

std::string csv_text(std::string_view text, char separator) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 && !spells_missing(text) ? "'" : "";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell.find_first_of(std::string(",;\t\"\r\n") + separator) == std::string::npos ? cell : '"' + cell + '"';
}

static void write_rows(const Table& table, OutputFile& file, bool with_header, const Dialect& dialect,
                       const std::atomic<bool>* interrupt) {
  const char decimal = dialect.decimal.value_or('.');
  const char separator = dialect.separator.value_or(decimal == ',' ? ';' : ',');
  constexpr std::size_t chunk_rows = 4096;
  const Table::Axes* axes = table.axes();
  std::vector<std::string> header =
      axes != nullptr ? std::vector<std::string>{"origin", "destination"} : std::vector<std::string>();
  for (const Table::Column& column : table.columns()) header.push_back(csv_text(column.name, separator));
  if (with_header) file.write(fmt::format("{}\n", fmt::join(header, std::string(1, separator))));
  std::vector<std::string> labels(table.labels().size());
  kernels::for_each_index(labels.size(), [&](std::size_t index) {
    const auto& [text, number] = table.labels()[index];
    labels[index] = std::isnan(number) || text.find(separator) != std::string::npos ? csv_text(text, separator) : text;
  });

  const auto format_rows = [&](std::size_t first) {
    std::string text;
    for (std::size_t row = first; row < std::min(first + chunk_rows, table.rows()); ++row) {
      if (axes != nullptr) {
        const std::size_t width = axes->destinations.size();
        fmt::format_to(std::back_inserter(text), FMT_COMPILE("{}{}{}{}"), axes->origins[row / width], separator,
                       axes->destinations[row % width], separator);
      }
      for (const Table::Column& column : table.columns()) {
        const double cell = column.cells[row];
        std::array<char, 32> digits;
        if (const auto label = table.label_index(cell)) {
          text += labels[*label];
        } else if (std::abs(cell) < 1e15 && cell == static_cast<double>(static_cast<std::int64_t>(cell))) {
          text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), static_cast<std::int64_t>(cell)));
        } else if (!std::isnan(cell)) {
          char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), cell);
          if (decimal != '.') std::replace(digits.data(), end, '.', decimal);
          if (decimal == separator) text += '"';
          text.append(digits.data(), end);
          if (decimal == separator) text += '"';
        } else if (separator == ' ') {
          text += "NA";
        }
        text += separator;
      }
      text.back() = '\n';
    }
    return text;
  };
  std::size_t next = 0;
  const auto claim = [&](tbb::flow_control& control) {
    check_interrupt(interrupt);
    if (next >= table.rows()) control.stop();
    return std::exchange(next, next + chunk_rows);
  };
  // The texts are not the tokens themselves, because a pipeline that throws never destroys those that wait.
  std::vector<std::string> texts(2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()));
  const auto format = [&](std::size_t first) {
    return &(texts[first / chunk_rows % texts.size()] = format_rows(first));
  };
  tbb::parallel_pipeline(texts.size(),
                         tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, claim) &
                             tbb::make_filter<std::size_t, std::string*>(tbb::filter_mode::parallel, format) &
                             tbb::make_filter<std::string*, void>(tbb::filter_mode::serial_in_order,
                                                                  [&](const std::string* text) { file.write(*text); }));
}

void write_csv(const Table& table, OutputFile& file, bool with_header, const Options& options, const Dialect& dialect) {
  with_threads(options.threads, [&] { write_rows(table, file, with_header, dialect, options.interrupt); });
}

void write_csv(const Table& table, const fs::path& path, const Options& options, const Dialect& dialect) {
  OutputFile file(path);
  write_csv(table, file, true, options, dialect);
  file.commit();
}

}  // namespace logsum
