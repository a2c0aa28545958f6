// The probabilities of all alternatives of a block that is not ragged, with all their slopes in one go.
#pragma once

#include "kernels/logit.hpp"

namespace logsum::kernels {

/// A part of the gradient of one slot's probability: `factor` × `columns`.
struct ShareSlope {
  std::size_t slot;
  const double* factor;
  Columns columns;
};

/// The slopes need `Order::gradient`.
struct Shares {
  const double* probability;  ///< By slot and row.
  const double* logsum;
  std::vector<ShareSlope> slopes = {};
  Columns of_logsum = {};
};

Shares logit_shares(const LossRequest& request, Arena& arena);
Shares nested_shares(const LossRequest& request, Arena& arena);

}  // namespace logsum::kernels
