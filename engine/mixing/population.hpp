// The people of a mixed model, where their situations lie, and their draws.
#pragma once

#include "engine/likelihood/likelihood.hpp"

namespace logsum {

/// The random variables that the likelihood uses, ascending.
struct Variables {
  std::vector<std::size_t> between;  ///< The same for all of a person's situations.
  std::vector<std::size_t> within;

  explicit Variables(const Design& design);
};

class Population {
 public:
  Population(const Design& design, const Simulation& simulation);
  /// The same people, under a simulation with as many plain draws.
  Population(const Population& known, const Simulation& simulation);

  /// Without a panel, each observation is a person, in the order of the first component's packing if it has them all.
  [[nodiscard]] std::size_t size() const { return roster_->identities.size(); }
  [[nodiscard]] std::span<const std::uint32_t> observations(std::size_t person) const;
  [[nodiscard]] std::size_t variables() const { return distributions_.size(); }
  [[nodiscard]] kernels::Distribution distribution(std::size_t variable) const { return distributions_[variable]; }
  [[nodiscard]] const Variables& used() const { return used_; }
  [[nodiscard]] const Simulation& simulation() const { return simulation_; }
  /// It depends on the simulation's seed and on who the person is, not on the order of the rows.
  [[nodiscard]] std::uint64_t seed_of(std::size_t person) const;

  struct Location {
    std::uint32_t block;
    std::uint32_t row;
  };
  [[nodiscard]] Location locate(std::size_t component, std::size_t situation) const {
    return roster_->locations[component][situation];
  }

  /// Plain draws of one variable.
  void make_draws(std::size_t variable, std::uint64_t seed, std::span<double> values) const;

 private:
  /// What no seed or centring changes.
  struct Roster {
    std::vector<std::uint32_t> points;     ///< A Sobol sequence, one variable after another.
    kernels::Buffer<std::uint32_t> order;  ///< Of the observations, without a panel.
    kernels::Buffer<std::uint64_t> identities;
    std::vector<kernels::Buffer<Location>> locations;
  };

  const Design& design_;
  Simulation simulation_;
  std::span<const kernels::Distribution> distributions_;
  Variables used_;
  std::shared_ptr<Roster> roster_;
};

}  // namespace logsum
