// Ordered outcomes: P(level k) = F((τ_k - index) / scale) - F((τ_(k-1) - index) / scale).
#pragma once

#include <cstdint>

#include "kernels/losses.hpp"

namespace logsum::kernels {

enum class Link : std::uint8_t { logit, probit };

/// The slots are the index, the thresholds in order and, with `has_scale`, the scale. Levels count from 0. The loss is
/// NaN in a row whose thresholds are out of order, or whose scale is not positive.
Losses ordered(const LossRequest& request, Link link, bool has_scale, Arena& arena);

}  // namespace logsum::kernels
