// Parallel loops whose results do not depend on the number of threads.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>

#include <cstddef>
#include <cstdint>

#include <optional>
#include <vector>

#include "kernels/memory.hpp"

namespace logsum::kernels {

/// Items in one task of a loop that spends nanoseconds on each.
inline constexpr std::size_t light_grain = 8192;

constexpr std::size_t chunk_count(std::size_t count, std::size_t grain) { return (count + grain - 1) / grain; }

/// Calls `work(begin, end)` on consecutive chunks of `grain` items.
template <class Work>
void for_each_chunk(std::size_t count, std::size_t grain, const Work& work) {
  if (count > 0 && count <= grain) return work(std::size_t{0}, count);
  tbb::parallel_for(std::size_t{0}, chunk_count(count, grain),
                    [&](std::size_t chunk) { work(chunk * grain, std::min(count, (chunk + 1) * grain)); });
}

/// The same for the rows or columns of a square matrix, but on this thread if it is too small to be worth sharing.
template <class Work>
void for_each_strip(std::size_t side, std::size_t grain, const Work& work) {
  if (side >= 200) return for_each_chunk(side, grain, work);
  for (std::size_t begin = 0; begin < side; begin += grain) work(begin, std::min(side, begin + grain));
}

template <class Work>
void for_each_index(std::size_t count, const Work& work, std::size_t grain = light_grain) {
  for_each_chunk(count, grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t index = begin; index < end; ++index) work(index);
  });
}

/// Adds up `work(begin, end, sum)` over about `leaves` ranges, each into its own `zero()`, and joins them with `+=`.
/// The tree of joins depends on `count` and `leaves` alone, so any number of threads gives the same bits.
template <class Zero, class Work>
auto reduce(std::size_t count, std::size_t leaves, const Zero& zero, const Work& work) {
  using Range = tbb::blocked_range<std::size_t>;
  using Sum = decltype(zero());
  struct Body {
    const Zero& zero;
    const Work& work;
    std::optional<Sum> sum;  // Made by the thread that fills it.

    Body(const Zero& make, const Work& add) : zero(make), work(add) {}
    Body(Body& other, tbb::split /*tag*/) : Body(other.zero, other.work) {}
    void operator()(const Range& range) { work(range.begin(), range.end(), sum.emplace(zero())); }
    void join(Body& other) {
      if (sum && other.sum) *sum += *other.sum;  // Either is absent while an exception unwinds.
    }
  };
  Body body(zero, work);
  const std::size_t grain = std::max<std::size_t>(1, chunk_count(count, std::max<std::size_t>(1, leaves)));
  tbb::parallel_deterministic_reduce(Range(0, count, grain), body, tbb::simple_partitioner());
  return body.sum ? std::move(*body.sum) : zero();
}

/// The sum of `term(index)`.
template <class Term>
double sum_of(std::size_t count, const Term& term) {
  return reduce(
      count, chunk_count(count, light_grain), [] { return 0.0; },
      [&](std::size_t begin, std::size_t end, double& sum) {
        for (std::size_t index = begin; index < end; ++index) sum += term(index);
      });
}

/// A bit for each index, from the lowest bit up.
using Marks = std::uint64_t;
inline constexpr std::size_t marks_per_word = 64;

/// In order.
Buffer<std::uint32_t> marked_indices(std::span<const Marks> marks);

/// The indices below `count` that pass `test`, in order.
template <class Test>
Buffer<std::uint32_t> indices_where(std::size_t count, const Test& test) {
  const Buffer<Marks> marks(chunk_count(count, marks_per_word));
  for_each_chunk(count, light_grain, [&](std::size_t begin, std::size_t end) {
    for (; begin < end; begin += marks_per_word) {
      Marks word = 0;
      for (std::size_t index = begin, last = std::min(end, begin + marks_per_word); index < last; ++index)
        word |= Marks{test(index)} << (index - begin);
      marks[begin / marks_per_word] = word;
    }
  });
  return marked_indices(marks);
}

/// The array of `value(index)`.
template <class Value>
auto tabulate(std::size_t count, const Value& value, std::size_t grain = light_grain) {
  Buffer<decltype(value(count))> values(count);
  for_each_index(
      count, [&](std::size_t index) { values[index] = value(index); }, grain);
  return values;
}

/// 0, 1, 2 and so on.
Buffer<std::uint32_t> sequence(std::size_t count);

}  // namespace logsum::kernels
