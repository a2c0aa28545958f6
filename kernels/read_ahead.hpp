// Fetching the next block from memory while this one is being multiplied.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

namespace logsum::kernels {

using Stretch = std::span<const std::byte>;

/// Memory that will be needed next. Loops that keep the processor busy each take some of it, and prefetch a line in
/// every turn, which hides most of the wait for it.
class ReadAhead {
 public:
  ReadAhead() = default;
  explicit ReadAhead(std::span<const Stretch> stretches) : waiting_(stretches) {}

  /// Where the next `count` numbers start, or `idle` once all have been taken.
  const double* take(std::size_t count, const double* idle) {
    if (current_.empty()) {
      if (waiting_.empty()) return idle;
      current_ = waiting_.front();
      waiting_ = waiting_.subspan(1);
    }
    const std::byte* start = current_.data();
    current_ = current_.subspan(std::min(count * sizeof(double), current_.size()));
    return reinterpret_cast<const double*>(start);
  }

 private:
  std::span<const Stretch> waiting_;
  Stretch current_;
};

/// Into the second level of cache. The address need not be valid. Unless it is inlined early, GCC drops the call.
[[gnu::always_inline]] inline void prefetch(const double* address) { __builtin_prefetch(address, 0, 2); }

}  // namespace logsum::kernels
