// Finding a table's rows by their keys.
#pragma once

#include <map>
#include <unordered_map>

#include "engine/table/table.hpp"
#include "kernels/memory.hpp"

namespace logsum {

/// Each key gives one digit of a code, so a skim's code is an origin's part plus a destination's. Keys match as people
/// save them: 7 is 7.0, and neither letter case nor surrounding spaces matter.
class KeyIndex {
 public:
  using Code = std::uint64_t;

  /// The part of a value that no row has. No sum with it is any row's code.
  static constexpr Code absent = Code{1} << 56;

  /// Refuses a key column that the table lacks, an empty key and a repeated one.
  KeyIndex(const Table& table, std::span<const std::string> keys);

  [[nodiscard]] Code part(std::size_t key, double number) const;
  [[nodiscard]] Code part(std::size_t key, std::string_view text) const;

  /// Or `Table::no_row`.
  [[nodiscard]] std::uint32_t row(Code code) const {
    if (code >= codes_) return Table::no_row;
    if (is_in_order()) return static_cast<std::uint32_t>(code);
    return by_code_.empty() ? search(code) : by_code_[code];
  }

  /// Whether there is a row for every code, and in their order, as in a matrix.
  [[nodiscard]] bool is_in_order() const { return by_code_.empty() && sorted_.empty(); }

 private:
  /// The values of one key, numbered as they first appear.
  struct Digits {
    std::unordered_map<double, std::uint32_t> numbers;
    std::map<std::wstring, std::uint32_t> texts;
    Code stride = 1;

    [[nodiscard]] std::size_t size() const { return numbers.size() + texts.size(); }
  };

  void read_axes(const Table& table, std::span<const std::string> keys);
  void read_digits(const Table& table, std::size_t key, const std::string& name, std::span<Code> codes);
  void index_rows(const Table& table, std::span<const std::string> keys, std::span<const Code> codes);
  [[nodiscard]] std::uint32_t search(Code code) const;

  std::vector<Digits> digits_;
  Code codes_ = 1;
  kernels::Buffer<std::uint32_t> by_code_;                  ///< Where most codes have a row,
  kernels::Buffer<std::pair<Code, std::uint32_t>> sorted_;  ///< and where few have.
};

}  // namespace logsum
