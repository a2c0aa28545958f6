// Bhat's multiple discrete-continuous extreme value model. With M goods consumed, the density of the amounts x is
//   σ^(1-M) · Π f · Σ (p / f) · Π e^(W/σ) / (Σ_all e^(W/σ))^M · (M - 1)!
//   f = (1 - α) / (x + γ),   W = utility - ln p + (α - 1) ln(x / γ + 1),
// where the outside good has γ = 0 in f, and ln x in W. That is a logit of W / σ in which each consumed good is chosen
// once, times a Jacobian. Each factor is a family, and a block's marks are the prices of the goods consumed.
#pragma once

#include "engine/families/goods.hpp"

namespace logsum::mdcev {

/// A good's expressions, with the defaults filled in. A forecast has these as its measures, in this order, and for a
/// surplus the base's after them.
enum Measure : std::uint8_t { available, utility, gamma, alpha, price, scale, budget, is_outside, measure_count };
using Good = std::array<NodeId, measure_count>;

/// Its indices are W / σ.
std::shared_ptr<const Family> make_consumption();

/// Its indices are ln(σ p / f), and only the goods consumed are available.
std::shared_ptr<const Family> make_jacobian();

Family::Demand forecast(const Family::Market& market, kernels::Arena& arena);

/// What keeps an estimation from an optimum, in the model's own terms. `amounts` are by good.
std::vector<std::string> suspicions(GoodsSource& source, std::span<const Good> goods, std::span<const NodeId> amounts);

}  // namespace logsum::mdcev
