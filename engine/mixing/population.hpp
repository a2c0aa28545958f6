// The people of a mixed model, where their situations lie, and their draws.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

class Population {
 public:
  Population(const Design& design, const Simulation& simulation);

  /// Without a panel, each observation is a person, in the order of the first component's packing if it has them all.
  [[nodiscard]] std::size_t size() const { return identities_.size(); }
  [[nodiscard]] std::span<const std::uint32_t> observations(std::size_t person) const;
  [[nodiscard]] std::size_t variables() const { return distributions_.size(); }
  [[nodiscard]] std::size_t draws() const { return simulation_.draws; }

  struct Location {
    std::uint32_t block;
    std::uint32_t row;
  };
  [[nodiscard]] Location locate(std::size_t component, std::size_t situation) const {
    return locations_[component][situation];
  }

  /// `lanes` draws of each variable in turn. Each `replication` is an independent set.
  double* make_draws(std::size_t person, std::size_t lanes, kernels::Arena& arena, std::uint64_t replication = 0) const;

 private:
  const Design& design_;
  Simulation simulation_;
  std::span<const kernels::Distribution> distributions_;
  std::vector<std::uint32_t> points_;     ///< A Sobol sequence, one variable after another.
  kernels::Buffer<std::uint32_t> order_;  ///< Of the observations, without a panel.
  kernels::Buffer<std::uint64_t> identities_;
  std::vector<kernels::Buffer<Location>> locations_;
};

}  // namespace logsum
