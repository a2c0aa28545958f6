#include "kernels/scan.hpp"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scan.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

std::size_t find_delimiters(std::string_view text, char separator, std::uint32_t* positions) {
  constexpr std::size_t stride = 64;
  const hn::CappedTag<std::uint8_t, stride> bytes;
  const auto* data = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t count = 0;
  for (std::size_t start = 0; start < text.size(); start += stride) {
    std::uint64_t found = 0;
    for (std::size_t offset = 0; offset < stride; offset += hn::MaxLanes(bytes)) {
      const auto chars = hn::LoadU(bytes, data + start + offset);
      const auto line_end = hn::Or(chars == hn::Set(bytes, '\n'), chars == hn::Set(bytes, '\r'));
      std::uint64_t bits = 0;
      hn::StoreMaskBits(bytes, hn::Or(line_end, chars == hn::Set(bytes, static_cast<std::uint8_t>(separator))),
                        reinterpret_cast<std::uint8_t*>(&bits));
      found |= bits << offset;
    }
    if (text.size() - start < stride) found &= (std::uint64_t{1} << (text.size() - start)) - 1;
    // Writing sixteen at a time, needed or not, saves a mispredicted branch.
    std::uint32_t* next = positions + count;
    count += hwy::PopCount(found);
    for (; found != 0; next += 16) {
      HWY_UNROLL(16)
      for (std::size_t index = 0; index < 16; ++index, found &= found - 1) {
        next[index] = static_cast<std::uint32_t>(start + hwy::Num0BitsBelowLS1Bit_Nonzero64(found | (1ULL << 63)));
      }
    }
  }
  return count;
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(find_delimiters);
std::size_t find_delimiters(std::string_view text, char separator, std::uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(find_delimiters)(text, separator, positions);
}

}  // namespace logsum::kernels
#endif
