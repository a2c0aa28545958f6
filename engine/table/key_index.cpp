#include "engine/table/key_index.hpp"

#include <fmt/ranges.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <utility>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

constexpr std::size_t most_codes_per_row = 4;  // With more, a search takes the place of a row for each code.

[[noreturn]] void refuse_repeat(const Table& table, std::span<const std::string> keys, std::uint32_t first,
                                std::uint32_t again) {
  std::vector<std::string> cells;
  for (const std::string& key : keys)
    cells.push_back(fmt::format("{} = {}", key, table.text(table.require(key).cells[again])));
  refuse(
      "{}: the key {} is repeated, from {}. Remove one of the rows, or add the column that tells them apart to `on`.",
      table.place(again), fmt::join(cells, ", "), table.place(first));
}

}  // namespace

KeyIndex::KeyIndex(const Table& table, std::span<const std::string> keys) : digits_(keys.size()) {
  if (table.axes() != nullptr) {
    read_axes(table, keys);
    return;
  }
  const auto codes = kernels::tabulate(table.rows(), [](std::size_t /*row*/) { return Code{0}; });
  for (std::size_t key = 0; key < keys.size(); ++key) read_digits(table, key, keys[key], codes);
  index_rows(table, keys, codes);
}

void KeyIndex::read_axes(const Table& table, std::span<const std::string> keys) {
  const auto position = [&](const char* name) {
    const auto found = match_column(name, keys, table.source());
    if (found && keys.size() == 2) return *found;
    refuse("{} holds matrices, so its keys are on = {{ origin = ..., destination = ... }}.", table.source());
  };
  const auto read = [&](const char* name, std::span<const double> values, Code stride) {
    Digits& digits = digits_[position(name)];
    digits.stride = stride;
    for (const double value : values) {
      if (std::isnan(value) || !digits.numbers.emplace(value, digits.size()).second)
        refuse("{}: the {} {} is repeated, or is no number.", table.source(), name, value);
    }
  };
  read("origin", table.axes()->origins, table.axes()->destinations.size());
  read("destination", table.axes()->destinations, 1);
  codes_ = table.rows();
}

/// Appends the key's digit to each row's code.
void KeyIndex::read_digits(const Table& table, std::size_t key, const std::string& name, std::span<Code> codes) {
  Digits& digits = digits_[key];
  const double* cells = table.require(name).cells;
  const auto digit_of = [&](std::size_t row) {
    const std::string text = table.text(cells[row]);
    if (table.marks_missing(text, true))
      refuse("{}: the key {} is missing. Give the row one, or remove the row.", table.place(row), quote(name));
    const auto label = table.label_index(cells[row]);
    const auto number = label ? exact_number(text, table.labels()[*label].number) : cells[row];
    const auto next = static_cast<std::uint32_t>(digits.size());
    return number ? digits.numbers.emplace(*number, next).first->second
                  : digits.texts.emplace(fold(text), next).first->second;
  };
  std::unordered_map<std::uint64_t, std::uint32_t> by_cell;
  const kernels::Buffer<std::uint32_t> own(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const auto [known, is_new] = by_cell.try_emplace(std::bit_cast<std::uint64_t>(cells[row]));
    if (is_new) known->second = digit_of(row);
    own[row] = known->second;
  }
  const Code base = std::max<Code>(1, digits.size());
  if (codes_ >= absent / base) refuse("{} has too many keys. Join them into one column.", table.source());
  codes_ *= base;
  for (Digits& earlier : std::span(digits_).first(key)) earlier.stride *= base;
  kernels::for_each_index(codes.size(), [&](std::size_t row) { codes[row] = codes[row] * base + own[row]; });
}

void KeyIndex::index_rows(const Table& table, std::span<const std::string> keys, std::span<const Code> codes) {
  const double strays = kernels::sum_of(codes.size(), [&](std::size_t row) { return codes[row] != row ? 1 : 0; });
  if (strays == 0 && codes.size() == codes_) return;
  if (codes_ <= most_codes_per_row * (codes.size() + 1)) {
    by_code_ = kernels::tabulate(codes_, [](std::size_t /*code*/) { return Table::no_row; });
    for (std::uint32_t row = 0; row < codes.size(); ++row) {
      const std::uint32_t first = std::exchange(by_code_[codes[row]], row);
      if (first != Table::no_row) refuse_repeat(table, keys, first, row);
    }
    return;
  }
  sorted_ = kernels::tabulate(codes.size(),
                              [&](std::size_t row) { return std::pair(codes[row], static_cast<std::uint32_t>(row)); });
  tbb::parallel_sort(sorted_.begin(), sorted_.end());
  const auto* twin = std::ranges::adjacent_find(sorted_, {}, &std::pair<Code, std::uint32_t>::first);
  if (twin != sorted_.end()) refuse_repeat(table, keys, twin[0].second, twin[1].second);
}

std::uint32_t KeyIndex::search(Code code) const {
  const auto* found = std::ranges::lower_bound(sorted_, code, {}, &std::pair<Code, std::uint32_t>::first);
  return found != sorted_.end() && found->first == code ? found->second : Table::no_row;
}

KeyIndex::Code KeyIndex::part(std::size_t key, double number) const {
  const auto found = digits_[key].numbers.find(number);
  return found == digits_[key].numbers.end() ? absent : found->second * digits_[key].stride;
}

KeyIndex::Code KeyIndex::part(std::size_t key, std::string_view text) const {
  const auto found = digits_[key].texts.find(fold(text));
  return found == digits_[key].texts.end() ? absent : found->second * digits_[key].stride;
}

}  // namespace logsum
