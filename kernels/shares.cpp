#include "kernels/shares.hpp"

#include "kernels/combinations.hpp"

namespace logsum::kernels {

/// ∇P_j = P_j (x_j - x̄), and the logsum's gradient is x̄.
Shares logit_shares(const LossRequest& request, Arena& arena) {
  const Block& block = request.block;
  HalfMatrix unused;
  const Losses losses = logit({block, request.utility, request.coordinates, Order::value}, arena, unused);
  Shares shares{losses.probability, losses.logsum};
  if (request.order == Order::value) return shares;
  ColumnSum mean(request.coordinates.size(), column_count(block), block.rows, arena);
  mean.add(block, shares.probability);
  shares.of_logsum = mean.columns();
  const double* negated = scaled(shares.probability, -1, block.slots * block.rows, arena);
  for (const Group& group : block.groups) {
    for (std::size_t slot = group.first_slot; slot < group.first_slot + group.slots; ++slot) {
      const std::span own = arena.copy(group.columns);
      for (Column& column : own) column.values += (slot - group.first_slot) * block.rows;
      shares.slopes.push_back({slot, shares.probability + slot * block.rows, own});
      shares.slopes.push_back({slot, negated + slot * block.rows, shares.of_logsum});
    }
  }
  return shares;
}

}  // namespace logsum::kernels
