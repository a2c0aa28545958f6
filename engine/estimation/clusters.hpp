// The sets of observations that are independent of each other, as the robust errors take them.
#pragma once

#include <array>
#include <string_view>

#include "engine/design/design.hpp"

namespace logsum {

/// The model's clusters, or else its people, or else each observation alone.
class Clusters {
 public:
  explicit Clusters(const Design& design);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::uint32_t of(std::size_t observation) const { return by_observation_[observation]; }
  /// "clusters", "people" or "observations".
  [[nodiscard]] std::string_view name() const { return name_; }
  /// The independent copies that one stands for, because of `data.frequency`.
  [[nodiscard]] double copies(std::size_t cluster) const { return copies_.empty() ? 1 : copies_[cluster]; }
  /// The sums of the first four powers of a number in each cluster. Copies share it evenly.
  [[nodiscard]] std::array<double, 4> power_sums(std::span<const double> by_cluster) const;

  /// Deals them at random into parts that end at these shares of them all. Gives how much of each is in one of the
  /// parts: all or nothing, unless it has copies, which are dealt one by one.
  [[nodiscard]] std::vector<double> deal(std::span<const double> ends, std::size_t part, std::uint64_t seed) const;
  /// The copies in such a part.
  [[nodiscard]] std::size_t count(std::span<const double> shares) const;
  /// Its observations, counting frequencies.
  [[nodiscard]] std::size_t count_observations(std::span<const double> shares) const;
  /// Draws as many as there are, with replacement, and gives each observation the weight that this makes.
  [[nodiscard]] kernels::Buffer<double> resample(std::uint64_t seed) const;

  /// For each observation, `weight(cluster)`.
  template <class Weight>
  [[nodiscard]] kernels::Buffer<double> weights(const Weight& weight) const {
    return kernels::tabulate(by_observation_.size(), [&](std::size_t each) -> double { return weight(of(each)); });
  }

 private:
  const Observations& observations_;
  std::string_view name_;
  std::size_t size_;
  kernels::Buffer<std::uint32_t> by_observation_;
  std::vector<double> copies_;
};

}  // namespace logsum
