#include "engine/design/census.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/parallel.hpp"

namespace logsum {
namespace {

using Observed = Situations::Observed;

constexpr std::size_t blocks_per_task = 32;

void add_size(std::size_t size, double weight, Census& census) {
  if (census.sizes.size() <= size) census.sizes.resize(size + 1);
  census.sizes[size] += weight;
}

class BlockCounter {
 public:
  BlockCounter(const Situations& situations, const PackedBlock& block, Census& census)
      : all_(situations), block_(block), rows_(block.situations.size()), census_(census) {}

  void count() {
    if (census_.alternatives.empty() || all_.observed == Observed::ranks) count_sizes();
    if (census_.alternatives.empty()) return;
    for (const kernels::Group& group : block_.groups) census_.alternatives[group.index] += count_slot(group.first_slot);
    if (all_.observed != Observed::ranks) count_sets();
  }

 private:
  [[nodiscard]] double weight(std::size_t row) const {
    return block_.weight[row] * all_.total_of(block_.situations[row]);
  }

  [[nodiscard]] std::size_t open_slots(std::size_t row) const {
    std::size_t size = block_.slots_in(row);
    for (std::size_t slot = 0; block_.offset != nullptr && slot < block_.slots_in(row); ++slot)
      size -= block_.is_open(slot, row) ? 0 : 1;
    return size;
  }

  void count_sizes() {
    for (std::size_t row = 0, size = 0; row < rows_; ++row) {
      if (row == 0 || block_.set_of(row) != block_.set_of(row - 1)) size = open_slots(row);
      std::size_t picks = all_.observed == Observed::ranks ? 0 : 1;
      for (std::size_t slot = 0; all_.observed == Observed::ranks && slot < block_.slots; ++slot)
        picks += block_.marks[block_.cell(slot, row)] != 0 ? 1 : 0;
      for (std::size_t pick = 0; pick < picks; ++pick) add_size(size - pick, weight(row), census_);
    }
  }

  [[nodiscard]] kernels::SlotCount count_slot(std::size_t slot) const {
    kernels::SlotCount count = kernels::count_slot(block_, block_.offset, slot, rows_);
    if (all_.observed != Observed::counts && all_.observed != Observed::amounts) return count;
    count.chosen = count.chosen_weight = 0;
    for (std::size_t row = 0; row < rows_; ++row) {
      const double mark = block_.marks[block_.cell(slot, row)];
      const double times = all_.observed == Observed::counts || mark == 0 ? mark : 1;
      count.chosen += times;
      count.chosen_weight += times * block_.weight[row];
    }
    return count;
  }

  [[nodiscard]] bool same_set(std::size_t a, std::size_t b) const {
    for (std::size_t slot = 0; block_.offset != nullptr && slot < block_.slots; ++slot) {
      if (block_.is_open(slot, a) != block_.is_open(slot, b)) return false;
    }
    return true;
  }

  void count_sets() {
    std::vector<std::uint32_t> set;
    for (std::size_t first = 0, end = 0; first < rows_; first = end) {
      double sum = 0;
      for (; end < rows_ && same_set(first, end); ++end) sum += weight(end);
      set.clear();
      for (const kernels::Group& group : block_.groups) {
        if (block_.is_open(group.first_slot, first)) set.push_back(static_cast<std::uint32_t>(group.index));
      }
      census_.sets[set] += sum;
      add_size(set.size(), sum, census_);
    }
  }

  const Situations& all_;
  const PackedBlock& block_;
  std::size_t rows_;
  Census& census_;
};

}  // namespace

double Census::null_log_likelihood() const {
  double sum = 0;
  for (std::size_t size = 2; size < sizes.size(); ++size) sum -= sizes[size] * std::log(static_cast<double>(size));
  return sum;
}

Census& Census::operator+=(const Census& other) {
  for (std::size_t index = 0; index < alternatives.size(); ++index) alternatives[index] += other.alternatives[index];
  for (const auto& [set, weight] : other.sets) sets[set] += weight;
  for (std::size_t size = 0; size < other.sizes.size(); ++size) add_size(size, other.sizes[size], *this);
  return *this;
}

Census take_census(const Component& component) {
  const std::vector<PackedBlock>& blocks = component.packing().blocks;
  const Situations& all = component.situations();
  const std::size_t named = all.is_unlabelled() || all.zones ? 0 : component.terms().indices.size();
  const bool needs_filling = all.zones && component.terms().indices[0].available != Graph::one;
  return kernels::reduce(
      blocks.size(), std::min<std::size_t>(256, kernels::chunk_count(blocks.size(), blocks_per_task)),
      [&] { return Census{std::vector<Census::Alternative>(named)}; },
      [&](std::size_t begin, std::size_t end, Census& census) {
        for (kernels::Arena arena; begin < end; ++begin, arena.clear())
          BlockCounter(all, needs_filling ? component.packer().fill(blocks[begin], arena) : blocks[begin], census)
              .count();
      });
}

}  // namespace logsum
