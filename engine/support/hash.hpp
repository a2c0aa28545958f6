// Hashes that are the same on every machine, for seeds and fingerprints.
#pragma once

#include <cstdint>
#include <string_view>

namespace logsum {

/// Mixes a value into a hash with SplitMix64's finaliser.
constexpr std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  std::uint64_t bits = (hash << 1 | hash >> 63) + 0x9E3779B97F4A7C15 * (value + 1);
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

constexpr std::uint64_t mix(std::uint64_t hash, std::string_view text) {
  for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
  return hash;
}

/// A number strictly between 0 and 1.
constexpr double unit_fraction(std::uint64_t hash) { return (static_cast<double>(hash >> 12) + 0.5) * 0x1p-52; }

}  // namespace logsum
