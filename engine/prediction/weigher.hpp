// What each lane weighs in a forecast: its situation's weight, its draw's, and the probability of its class.
#pragma once

#include "engine/prediction/forecast.hpp"
#include "engine/prediction/posterior.hpp"

namespace logsum {

class Weigher {
 public:
  /// The population is null in a model without draws or classes.
  Weigher(const Design& design, const Situations& all, const Population* population, const Query& query, Order order);
  Weigher(const Weigher&) = delete;
  Weigher& operator=(const Weigher&) = delete;
  ~Weigher() = default;

  /// With counts, a situation weighs as much as they add up to.
  [[nodiscard]] double of(std::size_t situation) const { return all_.weight_of(situation) * all_.total_of(situation); }

  /// Each lane's part in its own situation. Padding has none.
  [[nodiscard]] Factor shares(const Lanes& lanes, const ChainRule& point) const;

  /// 1 / the marginal utility of money, if the query asks for it.
  [[nodiscard]] std::optional<Factor> in_money(const Lanes& lanes, const ChainRule& point) const;

 private:
  [[nodiscard]] Factor of_class(const Lanes& lanes, const ChainRule& point) const;
  [[nodiscard]] const double* drawn_into_class(const Lanes& lanes, const ChainRule& point) const;
  [[nodiscard]] std::uint32_t person_in(const Lanes& lanes, std::size_t lane) const;

  const Design& design_;
  const Situations& all_;
  const Population* population_;
  const Posterior* given_;
  std::optional<Graph> graph_;  ///< A copy that can grow.
  std::optional<Binding> binding_;
  std::optional<LaneFunction> membership_;
  std::optional<LaneFunction> money_;
  kernels::Buffer<std::uint32_t> people_;  ///< By observation.
};

}  // namespace logsum
