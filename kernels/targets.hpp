// The instruction sets that the kernels are compiled for. The best one that the processor has is used.
#pragma once

#include <string>
#include <vector>

namespace logsum::kernels {

/// The targets that this processor can run, best first.
std::vector<std::string> simd_targets();

/// Runs all kernels on one of `simd_targets()`, for tests. An empty name restores the best.
void use_simd_target(const std::string& name);

/// Runs independent multiply-adds on registers alone and returns the number of floating-point operations done.
double run_peak_arithmetic(std::size_t rounds);

}  // namespace logsum::kernels
