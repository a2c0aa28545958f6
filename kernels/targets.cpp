#include "kernels/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/targets.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

double run_peak_arithmetic(std::size_t rounds) {
  constexpr std::size_t chains = 12;  // Enough to hide the latency, few enough for sixteen registers.
  Vec sums[chains];
  for (std::size_t chain = 0; chain < chains; ++chain) sums[chain] = splat(static_cast<double>(chain + rounds));
  for (std::size_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(12)
    for (Vec& sum : sums) sum = MulAdd(sum, splat(0.5), splat(0.75));
  }
  double total = 0;
  for (const Vec& sum : sums) total += sum_lanes(sum);
  return total > 0 ? 2.0 * static_cast<double>(rounds * chains * lanes) : 0;  // The test keeps the loop alive.
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(run_peak_arithmetic);
double run_peak_arithmetic(std::size_t rounds) { return HWY_DYNAMIC_DISPATCH(run_peak_arithmetic)(rounds); }

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_simd_target(const std::string& name) {
  hwy::SetSupportedTargetsForTest(0);
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    if (name == hwy::TargetName(target)) hwy::SetSupportedTargetsForTest(target);
  }
}

}  // namespace logsum::kernels
#endif
