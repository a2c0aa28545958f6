// Signs and lengths vary at random, so a parser that branches on them spends its time on wrong guesses. Here a cell is
// two words of eight characters. With the mark taken out and zeros for the rest, they are an integer of 16 digits.
// That and its power of ten are both exact as doubles, so their quotient is correctly rounded.
#include "kernels/decimals.hpp"

#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/decimals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR
void read_decimals(std::span<const std::string_view> cells, char /*mark*/, double* numbers) {
  std::fill_n(numbers, cells.size(), NAN);
}
#else
namespace {

constexpr hn::RebindToUnsigned<Tag> words;
constexpr hn::Repartition<std::uint8_t, Tag> bytes;
using Words = hn::Vec<decltype(words)>;

constexpr std::uint64_t each_byte = 0x0101'0101'0101'0101;
constexpr std::size_t longest = 15;

HWY_INLINE Words all(std::uint64_t value) { return hn::Set(words, value); }

/// Bytes of ones where `a` and `b` have the same byte.
HWY_INLINE Words same_bytes(Words a, Words b) {
  return hn::BitCast(words, hn::VecFromMask(bytes, hn::BitCast(bytes, a) == hn::BitCast(bytes, b)));
}

/// Bytes of ones where `a` has the lower byte.
HWY_INLINE Words lower_bytes(Words a, Words b) {
  return hn::BitCast(words, hn::VecFromMask(bytes, hn::BitCast(bytes, a) < hn::BitCast(bytes, b)));
}

/// The bits below the lowest that is set.
HWY_INLINE Words before_first(Words flags) { return hn::AndNot(flags, flags - all(1)); }

/// The number whose eight digits are the bytes, the first in the lowest.
HWY_INLINE Vec number_of(Words digits) {
  const hn::Repartition<std::uint16_t, Tag> pairs;
  const hn::Repartition<std::uint32_t, Tag> quads;
  const auto two = hn::ShiftRight<8>(hn::BitCast(pairs, digits) * hn::Set(pairs, 10 << 8 | 1));
  const auto four = hn::ShiftRight<16>(hn::BitCast(quads, two) * hn::Set(quads, 100 << 16 | 1));
  const Words eight = hn::MulEven(four, hn::Set(quads, 10'000)) + hn::ShiftRight<32>(hn::BitCast(words, four));
  return hn::Or(hn::BitCast(tag, eight), splat(0x1p52)) - splat(0x1p52);
}

/// For an `exponent` from 1 to 16.
HWY_INLINE Vec power_of_ten(Words exponent) {
  Vec power = splat(1);
  for (std::uint64_t bit = 1; const double factor : {1e1, 1e2, 1e4, 1e8, 1e16}) {
    power = IfThenElse(hn::RebindMask(tag, hn::TestBit(exponent, all(bit))), power * splat(factor), power);
    bit *= 2;
  }
  return power;
}

/// `size` is repeated in every byte.
HWY_INLINE Vec read_vector(Words front, Words back, Words size, char mark) {
  const Words marks = all(static_cast<std::uint8_t>(mark) * each_byte);
  const Words in_front = lower_bytes(all(0x0706'0504'0302'0100), size);
  const Words in_back = lower_bytes(all(0x0F0E'0D0C'0B0A'0908), size);
  const Words minus = hn::And(same_bytes(front, all('-')), hn::And(in_front, all(0xFF)));

  const Words front_stops = hn::Or(same_bytes(front, marks), hn::Not(in_front));
  const Words whole_front = before_first(front_stops);
  const Words whole_back =
      IfThenElseZero(front_stops == all(0), before_first(hn::Or(same_bytes(back, marks), hn::Not(in_back))));
  const Words whole_count =
      hn::SumsOf8(hn::BitCast(bytes, hn::And(whole_front, all(each_byte)) + hn::And(whole_back, all(each_byte))));

  front = hn::And(hn::Xor(front, all('0' * each_byte)), hn::AndNot(minus, in_front));
  back = hn::And(hn::Xor(back, all('0' * each_byte)), in_back);
  front =
      hn::OrAnd(hn::AndNot(whole_front, hn::Or(hn::ShiftRight<8>(front), hn::ShiftLeft<56>(back))), whole_front, front);
  back = hn::OrAnd(hn::AndNot(whole_back, hn::ShiftRight<8>(back)), whole_back, back);

  const Words nines = all(9 * each_byte);
  const Words faults =
      hn::Or3(lower_bytes(nines, front), lower_bytes(nines, back), lower_bytes(all(longest * each_byte), size));
  const auto is_number = hn::AndNot(whole_front == minus, faults == all(0));
  const Vec magnitude = MulAdd(number_of(front), splat(1e8), number_of(back)) / power_of_ten(all(16) - whole_count);
  return IfThenElse(hn::RebindMask(tag, is_number), hn::Or(magnitude, hn::BitCast(tag, hn::ShiftLeft<63>(minus))),
                    hn::NaN(tag));
}

}  // namespace

void read_decimals(std::span<const std::string_view> cells, char mark, double* numbers) {
  HWY_ALIGN std::uint64_t fronts[most_decimals];
  HWY_ALIGN std::uint64_t backs[most_decimals];
  HWY_ALIGN std::uint64_t sizes[most_decimals];
  for (std::size_t index = 0; index < round_up(cells.size(), lanes); ++index) {
    const std::string_view cell = cells[std::min(index, cells.size() - 1)];
    std::memcpy(&fronts[index], cell.data(), 8);
    std::memcpy(&backs[index], cell.data() + 8, 8);
    sizes[index] = std::min(cell.size(), longest + 1) * each_byte;
  }
  for (std::size_t index = 0; index < cells.size(); index += lanes) {
    store(numbers + index, read_vector(hn::Load(words, fronts + index), hn::Load(words, backs + index),
                                       hn::Load(words, sizes + index), mark));
  }
}
#endif

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(read_decimals);
void read_decimals(std::span<const std::string_view> cells, char mark, double* numbers) {
  HWY_DYNAMIC_DISPATCH(read_decimals)(cells, mark, numbers);
}

}  // namespace logsum::kernels
#endif
