// Quasi-random draws, made as they are needed.
#pragma once

#include <cstdint>
#include <span>

namespace logsum::kernels {

enum class Distribution : std::uint8_t { normal, uniform, triangular };

/// Flips the bits of `scramble` in each 32-bit fraction of `points`, which keeps a Sobol sequence's evenness, and
/// maps the result through the distribution's inverse, times `sign`. Uniform and triangular span -1 to 1.
void make_draws(Distribution distribution, std::span<const std::uint32_t> points, std::uint32_t scramble, double sign,
                double* result);

}  // namespace logsum::kernels
