// Some rows of a table.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>

#include "kernels/memory.hpp"

namespace logsum {

/// A list that someone else owns, or a range, which needs no memory.
class Rows {
 public:
  Rows() = default;
  Rows(const std::uint32_t* list, std::size_t size) : list_(list), size_(size) {}
  template <class List>
  Rows(const List& list) : Rows(std::data(list), std::size(list)) {}  // NOLINT(google-explicit-constructor)

  static Rows range(std::size_t first, std::size_t size) {
    Rows rows(nullptr, size);
    rows.first_ = static_cast<std::uint32_t>(first);
    return rows;
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool is_range() const { return list_ == nullptr; }
  std::uint32_t operator[](std::size_t index) const {
    return is_range() ? first_ + static_cast<std::uint32_t>(index) : list_[index];
  }
  [[nodiscard]] Rows subspan(std::size_t first, std::size_t size) const {
    return is_range() ? range(first_ + first, size) : Rows(list_ + first, size);
  }

  /// As a list, in `arena` if it is not one.
  [[nodiscard]] std::span<const std::uint32_t> listed(kernels::Arena& arena) const {
    if (!is_range()) return {list_, size_};
    auto* list = arena.allocate<std::uint32_t>(size_);
    std::iota(list, list + size_, first_);
    return {list, size_};
  }

  /// With the last repeated up to a multiple of `kernels::line_lanes`, as a kernel needs.
  [[nodiscard]] Rows padded(kernels::Arena& arena) const {
    const std::size_t size = kernels::round_up(size_);
    if (size == size_) return *this;
    auto* list = arena.filled(size, (*this)[size_ - 1]);
    for (std::size_t index = 0; index < size_; ++index) list[index] = (*this)[index];
    return {list, size};
  }

 private:
  const std::uint32_t* list_ = nullptr;
  std::size_t size_ = 0;
  std::uint32_t first_ = 0;
};

}  // namespace logsum
