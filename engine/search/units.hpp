// The units that have scores of their own: observations or, where a likelihood belongs to the person, people.
#pragma once

#include <bit>

#include "engine/estimation/clusters.hpp"
#include "engine/search/variables.hpp"

namespace logsum::searching {

using kernels::Marks;

/// They are sorted by their variables, so that most segments have all of a block of units or none.
class Units {
 public:
  static constexpr std::size_t block = 256;

  /// The variables are by the design's kept rows.
  Units(const Design& design, std::span<const Variable> variables);

  [[nodiscard]] std::size_t size() const { return first_observations_.size(); }
  /// With the padding of the last block.
  [[nodiscard]] std::size_t padded_size() const { return kernels::round_up(size(), block); }
  [[nodiscard]] bool are_people() const { return are_people_; }
  [[nodiscard]] const Clusters& clusters() const { return clusters_; }

  [[nodiscard]] std::uint32_t of(std::size_t observation) const { return by_observation_[observation]; }
  [[nodiscard]] std::uint32_t first_observation(std::size_t unit) const { return first_observations_[unit]; }
  [[nodiscard]] std::uint32_t cluster(std::size_t unit) const { return clusters_by_unit_[unit]; }

  /// Whether the variable differs between the rows of some unit. It then has no bins here.
  [[nodiscard]] bool varies_within(std::size_t variable) const { return bins_[variable].empty(); }
  [[nodiscard]] std::span<const Bin> bins(std::size_t variable) const { return bins_[variable]; }
  /// The units that meet those of the conditions that do not vary within one.
  [[nodiscard]] std::vector<Marks> marks(const Segment& segment) const;

 private:
  void mark_bins(std::size_t variable, std::size_t bin_count);

  Clusters clusters_;
  bool are_people_;
  kernels::Buffer<std::uint32_t> by_observation_;
  kernels::Buffer<std::uint32_t> first_observations_;
  kernels::Buffer<std::uint32_t> clusters_by_unit_;
  std::vector<kernels::Buffer<Bin>> bins_;
  std::vector<Marks> everyone_;
  std::vector<std::vector<std::vector<Marks>>> below_;  ///< By variable and bin: the units in the bins before it.
};

template <class Visit>
void for_each_marked(std::span<const Marks> marks, const Visit& visit) {
  for (std::size_t word = 0; word < marks.size(); ++word) {
    for (Marks left = marks[word]; left != 0; left &= left - 1)
      visit(word * kernels::marks_per_word + static_cast<std::size_t>(std::countr_zero(left)));
  }
}

}  // namespace logsum::searching
