#include "kernels/parallel.hpp"

#include <bit>
#include <numeric>
#include <vector>

namespace logsum::kernels {

Buffer<std::uint32_t> marked_indices(std::span<const Marks> marks) {
  constexpr std::size_t grain = light_grain / marks_per_word;
  std::vector<std::size_t> offsets(chunk_count(marks.size(), grain) + 1);
  for_each_chunk(marks.size(), grain, [&](std::size_t begin, std::size_t end) {
    std::size_t count = 0;
    for (std::size_t word = begin; word < end; ++word) count += static_cast<std::size_t>(std::popcount(marks[word]));
    offsets[begin / grain + 1] = count;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  Buffer<std::uint32_t> indices(offsets.back());
  for_each_chunk(marks.size(), grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t next = offsets[begin / grain], word = begin; word < end; ++word) {
      for (Marks left = marks[word]; left != 0; left &= left - 1)
        indices[next++] = static_cast<std::uint32_t>(word * marks_per_word) + std::countr_zero(left);
    }
  });
  return indices;
}

Buffer<std::uint32_t> sequence(std::size_t count) {
  Buffer<std::uint32_t> numbers(count);
  for_each_chunk(count, light_grain, [&](std::size_t begin, std::size_t end) {
    std::iota(numbers.data() + begin, numbers.data() + end, static_cast<std::uint32_t>(begin));
  });
  return numbers;
}

}  // namespace logsum::kernels
