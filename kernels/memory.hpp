// Cache-aligned storage.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace logsum::kernels {

inline constexpr std::size_t cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Every column that a kernel sees holds a multiple of this many doubles. One that it writes starts on a cache line.
inline constexpr std::size_t line_lanes = cache_line / sizeof(double);

constexpr std::size_t round_up(std::size_t count, std::size_t multiple = line_lanes) {
  return (count + multiple - 1) / multiple * multiple;
}

/// Cache-aligned bytes, on huge pages unless they are few.
void* allocate_aligned(std::size_t bytes);

struct Free {
  std::size_t bytes = 0;
  void operator()(void* memory) const;
};

/// Freed memory is kept for the next step of an optimiser. This gives back all but 16 MB at most.
void release_spare_memory();

/// For memory that has not been touched yet, and only if it is large. It asks the operating system, so it is defined
/// in engine/support/pages.cpp.
void prefer_huge_pages(void* memory, std::size_t bytes);

/// A fixed-size array that starts uninitialised, so that the threads that fill it are the first to touch it.
template <class T>
class Buffer {
  static_assert(std::is_trivially_destructible_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(std::size_t size)
      : data_(size > 0 ? static_cast<T*>(allocate_aligned(size * sizeof(T))) : nullptr, Free{size * sizeof(T)}) {}

  [[nodiscard]] std::size_t size() const { return data_ ? data_.get_deleter().bytes / sizeof(T) : 0; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  T& operator[](std::size_t index) const { return data()[index]; }

 private:
  std::unique_ptr<T, Free> data_;
};

/// Hands out cache-aligned arrays from a few large slabs. They live until `clear`, which keeps the slabs for reuse.
class Arena {
 public:
  explicit Arena(std::size_t first_slab_bytes = std::size_t{1} << 16) : next_slab_bytes_(first_slab_bytes) {}

  template <class T = double>
  T* allocate(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    const std::size_t bytes = round_up(count * sizeof(T), cache_line);  // NOLINT(bugprone-sizeof-expression)
    if (bytes > static_cast<std::size_t>(end_ - next_)) open_slab(bytes);
    next_ += bytes;
    used_ += bytes;
    return reinterpret_cast<T*>(next_ - bytes);
  }

  template <class T>
  T* filled(std::size_t count, T value) {
    T* values = allocate<T>(count);
    std::fill_n(values, count, value);
    return values;
  }

  template <class Range>
  auto copy(const Range& values) {
    using T = std::remove_cvref_t<decltype(*values.begin())>;
    const std::span<T> stored(allocate<T>(values.size()), values.size());
    std::copy(values.begin(), values.end(), stored.begin());
    return stored;
  }

  /// Bytes handed out, ever.
  [[nodiscard]] std::size_t used() const { return used_; }
  /// What is left of the current slab.
  [[nodiscard]] std::span<const std::byte> room() const { return {next_, end_}; }

  void clear() {
    open_slabs_ = 0;
    next_ = end_ = nullptr;
  }

 private:
  void open_slab(std::size_t bytes);

  std::vector<Buffer<std::byte>> slabs_;
  std::size_t open_slabs_ = 0;
  std::size_t used_ = 0;
  std::size_t next_slab_bytes_;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace logsum::kernels
